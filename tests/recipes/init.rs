//! Tests `patchproof init`, with and without a model.

use serde_json::json;

use super::workflow;
use crate::support::model::Answer;
use crate::support::script::*;
use crate::support::{CommandResult, World, assert_has, assert_lacks};

const WITH_MODEL: [&str; 2] = ["--model", "local/fake"];
const REPAIRED_SETTINGS: &str = "# calc.py reads this.\nenv.MODE = 'test'\n";

/// Returns a world whose tests cannot be imported without the variable `MODE`.
fn world_that_needs_a_variable(files: &[(&str, &str)]) -> World {
    let source = format!("import os\nMODE = os.environ['MODE']\n{CALC_SOURCE}");
    World::with_files(&[&[("calc.py", &*source)], files].concat())
}

#[track_caller]
fn init(world: &World, flags: &[&str]) -> CommandResult {
    world.run(&[&["init", "--path", "clone"], flags].concat())
}

fn written_settings(world: &World) -> String {
    std::fs::read_to_string(world.clone.join("patchproof.toml")).unwrap()
}

fn try_settings(settings: &str) -> Answer {
    Answer::Calls(vec![("try_settings", json!({"settings": settings}))])
}

#[test]
fn the_recipe_from_ci_is_written_down_and_works_without_the_workflow() {
    let (path, text) = workflow(r#"MODE: "it's \"quoted\"""#, &["make made.py"]);
    let world = world_that_needs_a_variable(&[
        (path, &text),
        ("Makefile", "made.py:\n\ttouch made.py\n"),
        (
            "tests/test_made.py",
            &test_module(&[("test_made", "import made")]),
        ),
    ]);

    let ran = init(&world, &[]);

    ran.assert_status("passed", 0);
    assert_has(&written_settings(&world), path);
    assert!(world.model.requests().is_empty());
    world.git(&["rm", "--quiet", path]);
    world
        .run(&["test", "--path", "clone"])
        .assert_status("passed", 0);
}

#[test]
fn without_a_model_a_base_that_does_not_work_is_an_error_and_the_users_file_stays() {
    let world = world_that_needs_a_variable(&[("patchproof.toml", "max_retries = 2 # mine")]);

    let ran = init(&world, &[]);

    assert_has(&ran.assert_status("error", 4).reason_and_hint(), "--model");
    assert_eq!(written_settings(&world), "max_retries = 2 # mine");
}

#[test]
fn the_model_reads_the_failure_and_only_a_repair_that_runs_the_tests_is_kept() {
    let world = world_that_needs_a_variable(&[]);
    world.model.set_script([
        Answer::Calls(vec![read("calc.py"), read("../home/.netrc")]),
        Answer::Text("Let me think."),
        try_settings("test = 'true'"),
        try_settings("enviroment = 1"),
        try_settings(REPAIRED_SETTINGS),
    ]);

    let ran = init(&world, &WITH_MODEL);

    ran.assert_status("passed", 0);
    assert_has(&world.model.prompt(0), "KeyError: 'MODE'");
    let results = world.model.tool_results();
    assert_has(&results[0], "os.environ");
    assert_lacks(&results[1], "canary");
    assert_has(&results[2], "must keep its runner");
    assert_has(&results[3], "unknown field `enviroment`");
    assert_eq!(written_settings(&world), REPAIRED_SETTINGS);
    assert_has(ran.json["diff"].as_str().unwrap(), "+env.MODE = 'test'");
}

#[test]
fn a_repair_of_the_users_file_is_a_diff_unless_it_is_forced() {
    let world = world_that_needs_a_variable(&[("patchproof.toml", "max_retries = 2\n")]);
    world.model.answer_with(|_| try_settings(REPAIRED_SETTINGS));

    let ran = init(&world, &WITH_MODEL);

    assert_has(ran.json["diff"].as_str().unwrap(), "-max_retries = 2");
    assert_eq!(written_settings(&world), "max_retries = 2\n");

    init(&world, &["--model", "local/fake", "--force"]).assert_status("passed", 0);
    assert_eq!(written_settings(&world), REPAIRED_SETTINGS);
}

#[test]
fn a_repair_ends_with_its_budget() {
    let world = world_that_needs_a_variable(&[]);
    world
        .model
        .answer_with(|_| Answer::Calls(vec![read("calc.py")]));

    let ran = init(&world, &["--model", "local/fake", "--max-turns", "2"]);

    ran.assert_status("error", 4);
    assert_eq!(world.model.requests().len(), 2);
    assert_has(&ran.stderr, "--max-turns");
}

#[test]
fn a_settings_file_that_is_a_link_is_not_followed() {
    let world = World::with_files(&[(".gitignore", "patchproof.toml")]);
    let link = world.clone.join("patchproof.toml");
    std::os::unix::fs::symlink("../home/.netrc", link).unwrap();

    let ran = init(&world, &WITH_MODEL);

    assert_has(
        &ran.assert_status("error", 2).reason_and_hint(),
        "plain file",
    );
    assert!(world.model.requests().is_empty());
}
