//! What patchproof.toml, a `skills.sh` file and the user's settings say about testing a project.

use std::process::Command;

use serde_json::json;

use crate::support::machine::{has_sandbox, output};
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};
use crate::verify::{make_the_fix, verify};

#[test]
fn a_skills_file_is_parsed_and_never_executed() {
    let file = "#!/bin/sh\ntouch executed\ntest_runner: \"unittest\"\nframework: \"Flask\"\nhouse_style: \"short names\" # a fact\n";
    let world = World::with(&[("skills.sh", file), ("pytest.ini", "[pytest]\n")]);
    let (results, ran) = world.try_calls(vec![shell("ls")]);
    assert_has(&ran.stderr, "with unittest: it was named");
    assert_lacks(&results[0], "executed");
    ["house_style: short names", "## Flask"]
        .iter()
        .for_each(|part| assert_has(&world.model.prompt(0), part));
    assert_lacks(&world.model.prompt(0), "## FastAPI");
}

#[test]
fn each_project_has_its_own_settings_and_only_affected_ones_are_set_up() {
    let settings = "[projects.'./tool/']\nsetup = 'echo ready > made'\ntest = 'test \"$(cat made)$WORD\" = \"$(cat tests/expected)$(cat value)\"'\n\
        env = { WORD = '!' }\n[projects.broken]\nsetup = 'exit 9'\ntest = 'true'\n[projects.'.']\nskip = true\n";
    let world = World::with(&[
        ("patchproof.toml", settings),
        ("tool/value", "?"),
        ("tool/tests/expected", "ready"),
        ("broken/file", ""),
    ]);
    world.put("clone/tool/value", "!");
    let ran = verify(&world, &[]);
    assert_eq!(
        ran.expect("verified", 0).json["evidence"]["fixed"][0]["project"],
        "tool"
    );
    assert_lacks(&ran.stderr, "setting up in broken");
    world.put("clone/broken/file", "changed");
    assert_has(
        &verify(&world, &[]).expect("error", 4).complaint(),
        "in broken failed (exit status 9)",
    );
}

#[test]
fn a_service_runs_inside_the_sandbox() {
    if has_sandbox("namespaces") {
        let fetch =
            "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8123/calc.py')";
        let service = format!(
            "[[services]]\nstart = 'python -m http.server 8123 --bind 127.0.0.1'\nready = '''python -c \"{fetch}\"'''\n"
        );
        let world = World::with(&[
            ("patchproof.toml", &service),
            (TESTS, &test_module(&[("test_service", fetch)])),
        ]);
        world.run(&["test", "--path", "clone"]).expect("passed", 0);
    }
}

#[test]
fn the_users_own_environment_takes_the_place_of_set_up() {
    let world = World::with(&[
        ("requirements.txt", "no-such-package\n"),
        ("calc.py", &format!("import only_here\n{CALC}")),
    ]);
    let environment = world.root.join("mine");
    output(
        Command::new("python3")
            .env("PATH", &world.variables["PATH"])
            .args(["-m", "venv", "--without-pip"])
            .arg(&environment),
    );
    let site = output(
        Command::new(environment.join("bin/python"))
            .args(["-c", "import site; print(site.getsitepackages()[0])"]),
    );
    std::fs::write(format!("{site}/only_here.py"), "").unwrap();
    world.put(
        "own/config.toml",
        format!("[environments]\n{:?} = {environment:?}\n", world.clone),
    );
    make_the_fix(&world);
    verify(&world, &[]).expect("verified", 0);
}

#[test]
fn a_new_dependency_needs_its_flag_and_is_not_kept_for_later_runs() {
    let Some(world) = World::with(&[("requirements.txt", "")]).with_wheels() else {
        return;
    };
    make_the_fix(&world);
    world.put("clone/requirements.txt", "iniconfig\n");
    world.put(
        "clone/calc.py",
        format!("import iniconfig\n{}", CALC.replace("a - b", "a + b")),
    );
    verify(&world, &["--allow-new-deps"]).expect("verified", 0);
    assert_has(
        verify(&world, &[]).expect("failed", 1).json["reason"]
            .as_str()
            .unwrap(),
        "--allow-new-deps",
    );
}

#[test]
fn the_formatter_and_the_type_checker_see_the_changed_files() {
    let settings = "formatter = 'sed -i s/a+b/a\\ +\\ b/ {files} untouched.py'\ntype_checker = '! grep -H Any {files}'\n";
    let world = World::with(&[
        ("patchproof.toml", settings),
        ("untouched.py", "Any = a+b\n"),
    ]);
    let edits = vec![add_test(), replace("calc.py", "a - b", "a+b  # Any")];
    let ran = world.run_local(vec![
        plan(&["a"]),
        Answer::Calls(edits),
        finish(),
        Answer::Calls(vec![replace("calc.py", "  # Any", "")]),
        finish(),
        approve(),
    ]);
    assert_eq!(
        ran.expect("verified", 0).json["files"],
        json!(["calc.py", TESTS])
    );
    assert_has(
        &world.model.results()[3],
        "./calc.py:    return a + b  # Any",
    );
    assert_lacks(&world.model.results()[3], "untouched");
}

#[test]
fn a_syntax_error_comes_back_with_the_edit() {
    let (results, _) = World::new().try_calls(vec![
        replace("calc.py", "a * 2", "(a * 2"),
        replace("calc.py", "(a * 2", "a * 3"),
    ]);
    assert_has(&results[0], "calc.py now has a syntax error near line");
    assert_eq!(results[1], "Edited calc.py.");
}
