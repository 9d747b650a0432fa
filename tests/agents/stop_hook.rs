//! Tests `hook stop` with the events that each agent sends.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::script::*;
use crate::support::{CommandResult, World, assert_has, assert_lacks};
use crate::verify::{write_refactoring, write_regression};

/// Runs the hook with `input` on stdin. It must exit with 0, whatever happens.
#[track_caller]
fn run_hook(world: &World, input: &str, flags: &[&str]) -> CommandResult {
    let event_file = File::open(world.write_file("event.json", input)).unwrap();
    let mut command = world.command(&[&["hook", "stop"], flags].concat());
    let ran = world.check_output(command.stdin(event_file).output().unwrap());
    assert_eq!(ran.exit_code, 0, "{}", ran.stderr);
    ran
}

#[track_caller]
fn stop(world: &World, is_active: bool) -> CommandResult {
    // An agent changes its folder as it works.
    let folder = if is_active { "tests" } else { "" };
    let event = json!({"cwd": world.clone.join(folder), "stop_hook_active": is_active});
    run_hook(world, &event.to_string(), &[])
}

#[test]
fn an_agent_is_sent_back_until_it_mends_the_test() {
    let world = World::new();
    let unchanged = stop(&world, false);
    assert_eq!(unchanged.json, json!({}));
    assert_eq!(unchanged.stderr, "");

    write_regression(&world);
    let answer = stop(&world, false).json;
    assert_eq!(answer["decision"], "block");
    let reason = answer["reason"].as_str().unwrap();
    assert_has(
        reason,
        r#"test_double" at line 8: "AssertionError: 12 != 8""#,
    );
    assert_eq!(reason.lines().count(), 3);

    // Taking the test away is no way out.
    world.write_file(
        &format!("clone/{TEST_FILE}"),
        test_module(&[("test_other", "pass")]),
    );
    assert_has(
        stop(&world, true).json["reason"].as_str().unwrap(),
        "- lost: ",
    );

    world.git(&["checkout", "--", "."]);
    write_refactoring(&world);
    assert_eq!(stop(&world, true).json, json!({}));

    // Nothing has changed since then, so no test runs.
    let repeated = stop(&world, false);
    assert_eq!(repeated.json, json!({}));
    assert_eq!(repeated.stderr, "");
}

#[test]
fn an_agent_that_gives_up_may_stop_and_its_user_is_told() {
    let world = World::new();
    write_regression(&world);
    assert_eq!(stop(&world, false).json["decision"], "block");

    let answer = stop(&world, true).json;

    assert_eq!(answer["decision"], Value::Null);
    assert_has(answer["systemMessage"].as_str().unwrap(), "test_double");
}

#[test]
fn no_error_of_ours_sends_an_agent_back() {
    let world = World::with_files(&[("patchproof.toml", "no_such_key = 1")]);
    write_regression(&world);
    let event = json!({"cwd": world.clone}).to_string();
    let outside_a_clone = json!({"cwd": world.root.join("home")}).to_string();

    for (input, flags, cause) in [
        (&*event, &[][..], "no_such_key"),
        (&outside_a_clone, &[], "not a git repository"),
        ("not JSON", &[], "holds no stop event"),
        ("", &[], "holds no stop event"),
        (&event, &["--no-such-flag"], "--no-such-flag"),
    ] {
        let ran = run_hook(&world, input, flags);

        assert_lacks(&ran.stdout, "decision");
        assert_has(ran.json["systemMessage"].as_str().unwrap(), cause);
    }
}

#[test]
fn cursor_gets_its_own_spelling_and_stays_stopped_after_an_abort() {
    let world = World::new();
    write_regression(&world);
    let answer = |status: &str, loop_count: u32| {
        let roots = [world.root.join("home"), world.clone.clone()];
        let event = json!({"status": status, "loop_count": loop_count, "workspace_roots": roots});
        run_hook(&world, &event.to_string(), &["--agent", "cursor"]).json
    };

    assert_eq!(answer("aborted", 0), json!({}));
    assert_has(
        answer("completed", 0)["followup_message"].as_str().unwrap(),
        "test_double",
    );
    assert_eq!(answer("completed", 1), json!({}));
}

#[test]
fn the_user_is_told_of_a_change_that_could_not_be_tested_in_full() {
    let world = World::new();
    world.write_file("clone/requirements.txt", "a-new-package\n");

    let answer = stop(&world, false).json;

    assert_eq!(answer["decision"], Value::Null);
    assert_has(
        answer["systemMessage"].as_str().unwrap(),
        "--allow-new-deps",
    );
}

#[test]
fn a_syntax_error_is_shown_with_its_own_file_and_line() {
    // pytest names the file only at the end of its message.
    let Some(world) = World::with_files(&[("pytest.ini", "")]).with_wheels() else {
        return;
    };
    world.write_file("clone/calc.py", format!("{CALC_SOURCE}def ("));

    let answer = stop(&world, false).json;

    assert_has(answer["reason"].as_str().unwrap(), r#"calc.py\", line 7"#);
}

#[test]
fn wrong_usage_of_another_command_still_fails_if_its_words_name_the_hook() {
    let world = World::new();

    let ran = world.run(&[
        "verify",
        "--title",
        "hook",
        "--labels",
        "stop",
        "--no-such-flag",
    ]);

    ran.assert_status("error", 2);
}
