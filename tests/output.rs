//! Tests how the output adapts to where it goes: a log file, a terminal or a closed pipe.
//!
//! The exact wording is in `snapshots/`.

use std::process::Command;

use crate::support::machine::stdout_of;
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};

const RUN_ISSUE: [&str; 2] = ["run", "octo/calc#42"];

/// A world whose model costs a cent a call and fixes the issue. On the way it runs a command with
/// the escape sequence that sets a terminal's title.
fn scripted_world() -> World {
    let mut world = World::new();
    world.set_variable("TERM", "xterm");
    world.write_file(
        "patchproof-home/config.toml",
        "models.'local/fake' = { input = 10, output = 0 }",
    );
    world.github.state().issue["title"] = "add() subtracts".into();

    let set_title = shell("echo '\u{1b}]0;owned\u{7}'");
    let script = cycle(vec![set_title, add_test(), fix()], approve());
    world.model.set_script(script);
    world
}

#[test]
fn a_log_gets_plain_lines_and_the_result_goes_to_stdout() {
    let world = scripted_world();

    let ran = world.check_output(world.command(&RUN_ISSUE).output().unwrap());

    for part in [
        "] preflight\n",
        ", $0.01] step 1 of 1: Fix it\n",
        "  str_replace_in_file calc.py\n",
        "    -    return a - b\n    +    return a + b\n",
        "  before    1 passed, 1 failed",
        "  APPROVED\n",
    ] {
        assert_has(&ran.stderr, part);
    }
    for part in [
        "\n+    return a + b\n",
        "\nfixed: tests/test_calc.py",
        "\nverified: 1 test failed without",
        "/pull/43\n",
        "4200 tokens, $0.04",
    ] {
        assert_has(&ran.stdout, part);
    }

    // The model's command is shown, but with none of its control characters.
    assert_has(&ran.stderr, "owned");
    for control_character in ["\u{1b}", "\r", "\u{7}"] {
        assert_lacks(&ran.stdout, control_character);
        assert_lacks(&ran.stderr, control_character);
    }
}

#[test]
fn a_terminal_gets_colour_and_a_status_line_but_no_escape_sequence_from_the_model() {
    let world = scripted_world();
    let mut in_terminal = Command::new("python3");
    in_terminal
        .args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])"])
        .arg(env!("CARGO_BIN_EXE_patchproof"))
        .args(RUN_ISSUE)
        .env_clear()
        .envs(&world.variables)
        .current_dir(&world.root);

    let ran = world.check_output(in_terminal.output().unwrap());

    assert_has(&ran.stdout, "\u{1b}[32m+    return a + b");
    assert_has(&ran.stdout, " test, 3150 tokens, $0.03");
    assert_has(&ran.stdout, "owned");
    assert_lacks(&ran.stdout, "\u{1b}]0;");
}

#[test]
fn a_closed_pipe_does_not_stop_a_run() {
    let world = scripted_world();
    let mut child = world.command(&RUN_ISSUE).spawn().unwrap();

    drop(child.stdout.take());
    drop(child.stderr.take());

    assert_eq!(child.wait().unwrap().code(), Some(0));
    assert_eq!(world.github.only_pull()["draft"], false);
}

#[test]
fn bash_completes_a_command() {
    let world = World::new();
    let generated = world.command(&["completions", "bash"]).output().unwrap();
    let completions_file = world.write_file("completions", generated.stdout);
    let press_tab_after_ver = concat!(
        r#"source "$0"; "#,
        "COMP_WORDS=(patchproof ver) COMP_CWORD=1; ",
        "_patchproof patchproof ver patchproof; ",
        r#"echo "${COMPREPLY[@]}""#,
    );

    let mut bash = Command::new("bash");
    let completion = stdout_of(bash.args(["-c", press_tab_after_ver]).arg(completions_file));

    assert_eq!(completion, "verify");
}
