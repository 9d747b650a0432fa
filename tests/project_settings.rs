//! Tests what `patchproof.toml`, a `skills.sh` file and the user's settings can say about how a
//! project is tested.

use std::process::Command;

use serde_json::json;

use crate::support::machine::{files_under, stdout_of};
use crate::support::sandbox::has_sandbox;
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};
use crate::verify::{verify, write_fix_and_test};

#[test]
fn a_skills_file_is_parsed_and_never_executed() {
    let skills_file = concat!(
        "#!/bin/sh\n",
        "touch executed\n",
        "test_runner: \"unittest\"\n",
        "framework: \"Flask\"\n",
        "house_style: \"short names\" # a fact\n",
    );
    // Without the skills file, `pytest.ini` would select pytest.
    let world = World::with_files(&[("skills.sh", skills_file), ("pytest.ini", "[pytest]\n")]);

    let (results, ran) = world.run_tool_calls(vec![shell("ls")]);

    assert_has(&ran.stderr, "with unittest: it was named");
    let prompt = world.model.prompt(0);
    assert_has(&prompt, "house_style: short names");
    assert_has(&prompt, "## Flask");
    assert_lacks(&prompt, "## FastAPI");

    // The file was run neither in the private copy nor anywhere on the host.
    assert_has(&results[0], "skills.sh");
    assert_lacks(&results[0], "executed");
    let host_files = files_under(&world.root);
    assert!(!host_files.keys().any(|path| path.ends_with("executed")));
}

#[test]
fn each_project_has_its_settings_and_only_affected_ones_are_set_up() {
    // The test of `tool` passes once its set-up has run and `value` holds the same as `$WORD`.
    let settings = r#"[projects.'./tool/']
setup = 'echo ready > made'
test = 'test "$(cat made)$WORD" = "$(cat tests/expected)$(cat value)"'
env = { WORD = '!' }
[projects.broken]
setup = 'exit 9'
test = 'true'
[projects.'.']
skip = true
"#;
    let world = World::with_files(&[
        ("patchproof.toml", settings),
        ("tool/value", "?"),
        ("tool/tests/expected", "ready"),
        ("broken/file", ""),
    ]);

    world.write_file("clone/tool/value", "!");
    let ran = verify(&world, &[]);
    ran.assert_status("verified", 0);
    assert_eq!(ran.json["evidence"]["fixed"][0]["project"], "tool");
    assert_has(&ran.stderr, "setting up in tool");
    assert_lacks(&ran.stderr, "setting up in broken");

    world.write_file("clone/broken/file", "changed");
    let ran = verify(&world, &[]);
    ran.assert_status("error", 4);
    assert_has(&ran.reason_and_hint(), "in broken failed (exit status 9)");
}

#[test]
fn a_service_runs_inside_the_sandbox() {
    if !has_sandbox("namespaces") {
        return;
    }
    let fetch = "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8123/calc.py')";
    let settings = format!(
        "[[services]]\n\
         start = 'python -m http.server 8123 --bind 127.0.0.1'\n\
         ready = '''python -c \"{fetch}\"'''\n"
    );
    let world = World::with_files(&[
        ("patchproof.toml", &settings),
        (TEST_FILE, &test_module(&[("test_service", fetch)])),
    ]);

    let ran = world.run(&["test", "--path", "clone"]);

    ran.assert_status("passed", 0);
}

#[test]
fn an_environment_that_the_user_names_takes_the_place_of_set_up() {
    // Set-up would fail, and the code needs a module that only the user's environment has.
    let world = World::with_files(&[
        ("requirements.txt", "no-such-package\n"),
        ("calc.py", &format!("import only_here\n{CALC_SOURCE}")),
    ]);
    let environment = world.root.join("mine");
    stdout_of(
        Command::new("python3")
            .env("PATH", &world.variables["PATH"])
            .args(["-m", "venv", "--without-pip"])
            .arg(&environment),
    );
    let site_packages = stdout_of(
        Command::new(environment.join("bin/python"))
            .args(["-c", "import site; print(site.getsitepackages()[0])"]),
    );
    std::fs::write(format!("{site_packages}/only_here.py"), "").unwrap();
    let settings = format!("[environments]\n{:?} = {environment:?}\n", world.clone);
    world.write_file("patchproof-home/config.toml", settings);
    write_fix_and_test(&world);
    let fixed_calc = CALC_SOURCE.replace("a - b", "a + b");
    world.write_file("clone/calc.py", format!("import only_here\n{fixed_calc}"));

    verify(&world, &[]).assert_status("verified", 0);

    // A change inside the environment outdates every stored result.
    let broken_module = "import os; os.rename('missing', 'file')";
    std::fs::write(format!("{site_packages}/only_here.py"), broken_module).unwrap();
    let ran = verify(&world, &[]);
    assert_ne!(ran.json["status"], "verified");
    assert!(
        !ran.stderr.contains("from an earlier run"),
        "{}",
        ran.stderr
    );
}

#[test]
fn a_new_dependency_needs_its_flag_and_is_not_kept_for_later_runs() {
    let Some(world) = World::with_files(&[("requirements.txt", "")]).with_wheels() else {
        return;
    };
    write_fix_and_test(&world);
    world.write_file("clone/requirements.txt", "iniconfig\n");
    let fixed_calc = CALC_SOURCE.replace("a - b", "a + b");
    world.write_file("clone/calc.py", format!("import iniconfig\n{fixed_calc}"));

    let ran = verify(&world, &["--allow-new-deps"]);
    ran.assert_status("verified", 0);

    let ran = verify(&world, &[]);
    ran.assert_status("failed", 1);
    assert_has(ran.json["reason"].as_str().unwrap(), "--allow-new-deps");
}

#[test]
fn the_formatter_and_the_type_checker_apply_to_the_changed_files_only() {
    // The formatter puts spaces around a plus, and the type checker objects to the word `Any`.
    let settings = concat!(
        "formatter = 'sed -i s/a+b/a\\ +\\ b/ {files} untouched.py'\n",
        "type_checker = '! grep -H Any {files}'\n",
    );
    let world = World::with_files(&[
        ("patchproof.toml", settings),
        ("untouched.py", "Any = a+b\n"),
    ]);
    let script = vec![
        plan(&["a"]),
        Answer::Calls(vec![add_test(), replace("calc.py", "a - b", "a+b  # Any")]),
        finish_step(),
        Answer::Calls(vec![replace("calc.py", "  # Any", "")]),
        finish_step(),
        approve(),
    ];

    let ran = world.run_local(script);

    ran.assert_status("verified", 0);
    assert_eq!(ran.json["files"], json!(["calc.py", TEST_FILE]));
    let first_finish_result = &world.model.tool_results()[3];
    assert_has(first_finish_result, "./calc.py:    return a + b  # Any");
    assert_lacks(first_finish_result, "untouched");
}

#[test]
fn a_syntax_error_is_reported_in_the_result_of_the_edit() {
    let world = World::new();

    let (results, _) = world.run_tool_calls(vec![
        replace("calc.py", "a * 2", "(a * 2"),
        replace("calc.py", "(a * 2", "a * 3"),
    ]);

    assert_has(&results[0], "calc.py now has a syntax error near line");
    assert_eq!(results[1], "Edited calc.py.");
}
