//! Tests of what the authors of skills use: `skills new`, `skills check`, and the examples. Each
//! example is built here by its own script.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use serde_json::json;

use super::command::{assert_error, installed_path, run_skills, skill_names};
use super::fixtures::{RUNNER_MANIFEST, UNRULY_COMPONENT, run_shell, write_unruly_skill};
use crate::support::machine::{PROJECT_ROOT, fetched_tool, require, stdout_of, succeeds};
use crate::support::script::{add_test, approve, cycle, fix};
use crate::support::{CommandResult, World, assert_has, assert_has_all};

fn has_wasm_target() -> bool {
    let mut rustc = Command::new("rustc");
    let library_folder = stdout_of(rustc.args(["--print=target-libdir", "--target=wasm32-wasip2"]));
    let is_installed = Path::new(&library_folder).exists();
    require("Rust's wasm32-wasip2 target", is_installed)
}

/// Runs the `build` script of a skill that is written in Rust.
fn build(project: &Path) {
    // All builds share one build folder, in which every new project's component has the same name.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _guard = ONE_AT_A_TIME.lock();
    let build_folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("authors");
    stdout_of(Command::new(project.join("build")).env("CARGO_TARGET_DIR", build_folder));
}

/// Builds one of the examples in Rust, and returns its folder.
fn build_example(name: &str) -> Option<String> {
    if !has_wasm_target() {
        return None;
    }
    let folder = format!("{PROJECT_ROOT}/examples/{name}");
    build(Path::new(&folder));
    Some(folder)
}

fn run_check(world: &World, folder: &str, flags: &[&str]) -> CommandResult {
    world.run(&[&["skills", "check", folder], flags].concat())
}

/// Returns the names of the checks that passed, joined by commas.
fn passed_checks(result: &CommandResult) -> String {
    let checks = result.json["checks"].as_array().expect(&result.stdout);
    let names: Vec<_> = checks
        .iter()
        .filter(|check| check["status"] == "passed")
        .map(|check| check["name"].as_str().unwrap())
        .collect();
    names.join(", ")
}

/// Returns the name, detail and hint of each check that did not pass, all joined by commas.
fn failed_checks(result: &CommandResult) -> String {
    let mut parts = Vec::new();
    for check in result.json["checks"].as_array().expect(&result.stdout) {
        if check["status"] != "passed" {
            parts.extend(["name", "detail", "hint"].map(|field| check[field].as_str().unwrap()));
        }
    }
    parts.join(", ")
}

#[test]
fn a_new_project_of_each_kind_builds_and_conforms() {
    let world = World::new();
    let runner_checks = "detect, damage, set-up, all tests, ids, selection, fix";
    for (kind, checks_of_kind) in [
        ("runner", runner_checks),
        ("context", "outlines, damage, facts"),
        ("tool", "describe, calls, damage"),
    ] {
        let name = format!("my-{kind}");
        let created = world.run(&["skills", "new", &name, "--kind", kind]);
        assert_eq!(skill_names(&created), [&name]);

        let unbuilt = run_check(&world, &name, &[]);
        assert_error(&unbuilt, 2, "plugin.wasm is missing Build it first");

        if !has_wasm_target() {
            return;
        }
        build(&world.root.join(&name));
        let built = run_check(&world, &name, &[]);
        built.assert_status("passed", 0);
        let expected_checks = format!("SKILL.md, loads, imports, {checks_of_kind}");
        assert_eq!(passed_checks(&built), expected_checks);
    }

    // The manual's commands create `my-runner` again, and install it in `your-project`.
    world.write_file("clone/tests/test_one.sh", "true");
    fs::remove_dir_all(world.root.join("my-runner")).unwrap();
    symlink("clone", world.root.join("your-project")).unwrap();
    crate::manual::run_page_commands(&world, "docs/plugins.md", &world.root, |line, folder| {
        let is_build = line == "./build";
        if is_build {
            build(folder);
        }
        is_build
    });
    let tested = world.run(&["test", "--path", "clone"]);
    tested.assert_status("passed", 0);
    let expected_json = r#""runner":"my-runner","cases":[{"id":"tests/test_one.sh""#;
    assert_has(&tested.stdout, expected_json);

    // A sample whose new test also passes without the fix is a fault.
    world.write_file("my-runner/samples/basic/fix/tests/test_add.sh", "true");
    let weak_sample = run_check(&world, "my-runner", &[]);
    weak_sample.assert_status("failed", 1);
    assert_has(&failed_checks(&weak_sample), "fix, No test fails without");
}

#[test]
fn new_takes_only_a_plain_name_that_is_not_in_use() {
    let world = World::new();
    for (name, message) in [
        ("../up", "cannot be"),
        ("Two Words", "cannot be"),
        ("clone", "exists already"),
    ] {
        assert_error(&world.run(&["skills", "new", name]), 2, message);
    }
}

#[test]
fn check_explains_each_fault() {
    let world = World::new();
    write_unruly_skill(&world, "kit/wrong-name", UNRULY_COMPONENT);
    let without_samples = run_check(&world, "kit", &[]);
    assert_has(
        &failed_checks(&without_samples),
        "samples, there is none in",
    );

    // The skill now claims all three roles. Of its two samples, the second has no project.
    let manifest = format!("{RUNNER_MANIFEST}[context]\nsources = ['*.txt']\n[tool]\nedit = true");
    world.write_file("kit/wrong-name/skill.toml", manifest);
    world.write_file("kit/samples/one/project/unruly.txt", "");
    world.write_file("kit/samples/two/notes.txt", "");

    let result = run_check(&world, "kit", &[]);

    result.assert_status("failed", 1);
    let expected_faults = [
        "SKILL.md, its `name` is not its folder's",
        "imports, it imports `process`, which skill.toml does not ask for",
        "damage, it calls the report of a timeout complete",
        "all tests, no test passed",
        "pass --grant",
        "outlines, unruly.txt has no text from byte 0",
        "facts, the plugin wrong-name failed in facts",
        "describe, wrong-name's tool \"read_file\" is left out",
        "project, cannot read",
    ];
    assert_has_all(&failed_checks(&result), &expected_faults);
}

#[test]
fn the_example_runner_conforms_and_takes_one_project_of_a_monorepo() {
    let Some(example) = build_example("prove") else {
        return;
    };
    let has_perl = succeeds(Command::new("perl").args(["-MTest::More", "-e1"]));
    if !require("Perl's Test::More", has_perl) {
        return;
    }
    let world = World::new();

    let checked = run_check(&world, &example, &[]);
    checked.assert_status("passed", 0);
    assert_has(&checked.stdout, "verified by t/calc.t::adds");

    // The monorepo has `report` in Perl and `service` in Python.
    world.git(&["rm", "--quiet", "-r", "."]);
    let copy_monorepo = format!("cp -r '{PROJECT_ROOT}/examples/runner-swap/.' clone");
    run_shell(&world, &copy_monorepo);
    let added = run_skills(&world, &["add", &example]);
    assert_eq!(skill_names(&added), ["prove"]);

    let tested = world.run(&["test", "--path", "clone"]);

    tested.assert_status("passed", 0);
    let projects = tested.json["projects"].as_array().unwrap();
    let roots_and_runners = [("report", "prove"), ("service", "unittest")];
    assert_eq!(projects.len(), roots_and_runners.len());
    for (project, (root, runner)) in projects.iter().zip(roots_and_runners) {
        assert_eq!(project["root"], root);
        assert_eq!(project["runner"], runner);
        assert_eq!(project["cases"][0]["status"], "passed");
    }
}

#[test]
fn the_example_tool_conforms_with_its_grant_and_its_edit_reaches_the_patch() {
    let Some(example) = build_example("json-tools") else {
        return;
    };
    let world = World::with_files(&[("limits.json", r#"{"most": 1}"#)]);

    let without_grant = run_check(&world, &example, &[]);
    assert_has(&failed_checks(&without_grant), "was not granted `edit`");
    run_check(&world, &example, &["--grant"]).assert_status("passed", 0);

    let added = run_skills(&world, &["add", &example, "--global"]);
    assert_eq!(skill_names(&added), ["json-tools"]);
    let granted = run_skills(&world, &["grant", "json-tools", "--yes"]);
    assert_has(&granted.stderr, "change the files that go into");

    let arguments = json!({"path": "limits.json", "pointer": "/most", "value": "2"});
    let calls = vec![("json_set", arguments), add_test(), fix()];
    let result = world.run_local(cycle(calls, approve()));

    result.assert_status("verified", 0);
    let patched_limits = world.read_patched_file(&result, "limits.json");
    assert_eq!(patched_limits, b"{\n  \"most\": 2\n}\n");
}

/// Builds the example that is written in Python, and returns its folder. `programs` is the folder
/// that has `componentize-py`.
///
/// No two builds give the same bytes, and the product is slow to compile a component that it has
/// not seen. So a build is reused for as long as its sources and the tool's version stay the same.
fn build_python_example(world: &World, programs: &Path) -> PathBuf {
    let folder = Path::new(PROJECT_ROOT).join("examples/perl-context");
    let component = folder.join("skills/perl-context/plugin.wasm");
    let checksum_sources = format!(
        "cat '{PROJECT_ROOT}'/wit/*.wit '{0}/app.py' '{0}/build' '{1}.key' | cksum",
        folder.display(),
        programs.parent().unwrap().display()
    );
    let cache_name = run_shell(world, &checksum_sources).replace(' ', "-") + ".wasm";
    let cached_component = Path::new(env!("CARGO_TARGET_TMPDIR")).join(cache_name);

    if !cached_component.exists() {
        let search_path = format!("{}:/usr/bin:/bin", programs.display());
        stdout_of(Command::new(folder.join("build")).env("PATH", search_path));
        fs::copy(&component, &cached_component).unwrap();
    }
    fs::copy(cached_component, component).unwrap();
    folder
}

#[test]
fn the_example_extractor_in_python_conforms_and_outlines_perl() {
    let Some(programs) = fetched_tool("componentize/bin") else {
        return;
    };
    let world = World::new();
    let example = build_python_example(&world, &programs);
    let example = example.to_str().unwrap();

    let checked = run_check(&world, example, &[]);
    checked.assert_status("passed", 0);
    assert_has(&checked.stdout, "frameworks: Mojolicious");

    // Install the skill for the user, and give the project some Perl.
    let copy_files = format!(
        "cp -r '{example}/skills' patchproof-home && cp -r '{example}/samples/calc/project/lib' clone"
    );
    run_shell(&world, &copy_files);
    world.commit();
    world.write_file("issue.md", "Calc::double rounds its prices");

    let located = world.run(&["locate", "--issue-file", "issue.md", "--path", "clone"]);

    assert_has(&located.stdout, r#""name":"double","scope":"Calc""#);
}

#[test]
fn the_real_skills_cli_installs_one_of_ours_intact_and_we_load_it() {
    let Some(node) = fetched_tool("node") else {
        return;
    };
    let Some(skills_cli) = fetched_tool("emulate/node_modules/.bin/skills") else {
        return;
    };
    let world = World::new();
    let source = Path::new(PROJECT_ROOT).join("skills/unittest");

    let mut install = Command::new(node);
    install
        .arg(skills_cli)
        .arg("add")
        .arg(&source)
        .args(["--yes", "--agent", "codex"])
        .env_clear()
        .envs(&world.variables)
        .env("DISABLE_TELEMETRY", "1")
        .current_dir(&world.clone);
    stdout_of(&mut install);

    let original = fs::read(source.join("plugin.wasm")).unwrap();
    let copy = fs::read(installed_path(&world, "unittest/plugin.wasm")).unwrap();
    assert!(copy == original, "the installed component differs");
    assert_eq!(skill_names(&run_skills(&world, &["list"])), ["unittest"]);

    // Only the installed copy needs a grant, so this warning shows that it is the one in use.
    let tested = world.run(&["test", "--path", "clone"]);
    tested.assert_status("passed", 0);
    assert_has(&tested.stderr, "unittest has no grant");
}
