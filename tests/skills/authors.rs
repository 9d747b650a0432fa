//! What authors use: `skills new`, `skills check`, and the examples, each built here by its own script.

use std::path::Path;
use std::sync::Mutex;

use serde_json::json;

use super::*;
use crate::support::assert_has;
use crate::support::machine::{PROJECT, fetched, require};
use crate::support::script::{Answer, add_test, approve, cycle, fix};

fn has_wasm_target() -> bool {
    let folder =
        output(Command::new("rustc").args(["--print=target-libdir", "--target=wasm32-wasip2"]));
    require("Rust's wasm32-wasip2 target", Path::new(&folder).exists())
}

/// All share one build folder, in which new projects give their components one name.
fn build(project: &Path) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _guard = ONE_AT_A_TIME.lock();
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("authors");
    output(Command::new(project.join("build")).env("CARGO_TARGET_DIR", target));
}

fn example(name: &str) -> Option<String> {
    let folder = format!("{PROJECT}/examples/{name}");
    has_wasm_target()
        .then(|| build(Path::new(&folder)))
        .map(|()| folder)
}

fn check(world: &World, folder: &str, flags: &[&str]) -> Ran {
    world.run(&[&["skills", "check", folder], flags].concat())
}

/// The names of the checks that passed, or those that failed with what each says.
fn checks(ran: &Ran, passed: bool) -> String {
    let checks = ran.json["checks"]
        .as_array()
        .expect(&ran.stdout)
        .iter()
        .filter(|check| (check["status"] == "passed") == passed);
    let words = checks.flat_map(|check| {
        ["name", "detail", "hint"]
            .map(|key| &check[key])
            .into_iter()
            .take(if passed { 1 } else { 3 })
    });
    words
        .map(|word| word.as_str().unwrap())
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn a_new_project_of_each_kind_builds_and_conforms() {
    let world = World::new();
    for (kind, last_checks) in [
        (
            "runner",
            "detect, damage, set-up, all tests, ids, selection, fix",
        ),
        ("context", "outlines, damage, facts"),
        ("tool", "describe, calls, damage"),
    ] {
        let name = format!("my-{kind}");
        assert_eq!(
            names(&world.run(&["skills", "new", &name, "--kind", kind])),
            [&name]
        );
        assert_has(
            &check(&world, &name, &[]).expect("error", 2).complaint(),
            "plugin.wasm is missing Build it first",
        );
        if !has_wasm_target() {
            return;
        }
        build(&world.root.join(&name));
        let expected = format!("SKILL.md, loads, imports, {last_checks}");
        assert_eq!(
            checks(check(&world, &name, &[]).expect("passed", 0), true),
            expected
        );
    }

    world.put("clone/tests/test_one.sh", "true");
    std::fs::remove_dir_all(world.root.join("my-runner")).unwrap();
    std::os::unix::fs::symlink("clone", world.root.join("your-project")).unwrap();
    crate::manual::follow(&world, "docs/plugins.md", &world.root, |line, folder| {
        (line == "./build").then(|| build(folder)).is_some()
    });
    let tested = world.run(&["test", "--path", "clone"]);
    assert_has(
        &tested.expect("passed", 0).stdout,
        r#""runner":"my-runner","cases":[{"id":"tests/test_one.sh""#,
    );

    world.put("my-runner/samples/basic/fix/tests/test_add.sh", "true");
    assert_has(
        &checks(check(&world, "my-runner", &[]).expect("failed", 1), false),
        "fix, No test fails without",
    );
}

#[test]
fn new_takes_only_a_free_and_plain_name() {
    let world = World::new();
    for (name, complaint) in [
        ("../up", "cannot be"),
        ("Two Words", "cannot be"),
        ("clone", "exists already"),
    ] {
        assert_has(
            &world
                .run(&["skills", "new", name])
                .expect("error", 2)
                .complaint(),
            complaint,
        );
    }
}

#[test]
fn check_explains_each_fault() {
    let world = World::new();
    plugin(&world, "kit/wrong-name", COMPONENT);
    assert_has(
        &checks(&check(&world, "kit", &[]), false),
        "samples, there is none in",
    );

    world.put(
        "kit/wrong-name/skill.toml",
        format!("{MANIFEST}[context]\nsources = ['*.txt']\n[tool]\nedit = true"),
    );
    world.put("kit/samples/one/project/unruly.txt", "");
    world.put("kit/samples/two/notes.txt", "");
    let failures = checks(check(&world, "kit", &[]).expect("failed", 1), false);
    for fault in [
        "SKILL.md, its `name` is not its folder's",
        "imports, it imports `process`, which skill.toml does not ask for",
        "damage, it calls the report of a timeout complete",
        "all tests, no test passed",
        "pass --grant",
        "outlines, unruly.txt has no text from byte 0",
        "facts, the plugin wrong-name failed in facts",
        "describe, wrong-name's tool \"read_file\" is left out",
        "project, cannot read",
    ] {
        assert_has(&failures, fault);
    }
}

#[test]
fn the_example_runner_conforms_and_takes_one_project_of_a_monorepo() {
    let has_perl = Command::new("perl")
        .args(["-MTest::More", "-e1"])
        .status()
        .is_ok_and(|status| status.success());
    let Some(prove) = example("prove").filter(|_| require("Perl's Test::More", has_perl)) else {
        return;
    };
    let world = World::new();
    assert_has(
        &check(&world, &prove, &[]).expect("passed", 0).stdout,
        "verified by t/calc.t::adds",
    );

    world.git(&["rm", "--quiet", "-r", "."]);
    shell(
        &world,
        &format!("cp -r '{PROJECT}/examples/runner-swap/.' clone"),
    );
    assert_eq!(names(&skills(&world, &["add", &prove])), ["prove"]);
    let tested = world.run(&["test", "--path", "clone"]);
    let projects = tested.expect("passed", 0).json["projects"]
        .as_array()
        .unwrap()
        .iter();
    let projects: Vec<_> = projects
        .map(|one| json!([one["root"], one["runner"], one["cases"][0]["status"]]))
        .collect();
    assert_eq!(
        projects,
        [
            json!(["report", "prove", "passed"]),
            json!(["service", "unittest", "passed"])
        ]
    );
}

#[test]
fn the_example_tool_conforms_with_its_grant_and_its_edit_reaches_the_patch() {
    let Some(tools) = example("json-tools") else {
        return;
    };
    let world = World::with(&[("limits.json", r#"{"most": 1}"#)]);
    assert_has(
        &checks(&check(&world, &tools, &[]), false),
        "was not granted `edit`",
    );
    check(&world, &tools, &["--grant"]).expect("passed", 0);

    assert_has(
        &skills(&world, &["add", &tools, "--global"]).stdout,
        "json-tools",
    );
    assert_has(
        &skills(&world, &["grant", "json-tools", "--yes"]).stderr,
        "change the files that go into",
    );
    let set = (
        "json_set",
        json!({"path": "limits.json", "pointer": "/most", "value": "2"}),
    );
    let script: Vec<Answer> = cycle(vec![set, add_test(), fix()], approve());
    assert_eq!(
        world.patched(world.run_local(script).expect("verified", 0), "limits.json"),
        b"{\n  \"most\": 2\n}\n"
    );
}

#[test]
fn the_example_in_python_conforms_and_outlines() {
    let Some(programs) = fetched("componentize/bin") else {
        return;
    };
    let folder = PathBuf::from(format!("{PROJECT}/examples/perl-context"));
    // No two builds are alike, and compiling one is slow, so it is kept while its sources stay.
    let sources = format!(
        "cat '{PROJECT}'/wit/* '{0}/app.py' '{0}/build' '{1}.key' | cksum",
        folder.display(),
        programs.parent().unwrap().display()
    );
    let (world, component) = (World::new(), folder.join("skills/perl-context/plugin.wasm"));
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(shell(&world, &sources).replace(' ', "-") + ".wasm");
    if !kept.exists() {
        output(
            Command::new(folder.join("build"))
                .env("PATH", format!("{}:/usr/bin:/bin", programs.display())),
        );
        std::fs::copy(&component, &kept).unwrap();
    }
    std::fs::copy(kept, component).unwrap();
    let folder = folder.to_str().unwrap();
    assert_has(
        &check(&world, folder, &[]).expect("passed", 0).stdout,
        "frameworks: Mojolicious",
    );

    shell(
        &world,
        &format!("cp -r '{folder}/skills' own && cp -r '{folder}/samples/calc/project/lib' clone"),
    );
    world.commit();
    world.put("issue.md", "Calc::double rounds its prices");
    let located = world.run(&["locate", "--issue-file", "issue.md", "--path", "clone"]);
    assert_has(&located.stdout, r#""name":"double","scope":"Calc""#);
}

#[test]
fn the_real_skills_cli_installs_one_of_ours_intact_and_we_load_it() {
    let (Some(node), Some(program)) =
        (fetched("node"), fetched("emulate/node_modules/.bin/skills"))
    else {
        return;
    };
    let world = World::new();
    let mut command = Command::new(node);
    command.arg(program).args([
        "add",
        &format!("{PROJECT}/skills/unittest"),
        "--yes",
        "--agent",
        "codex",
    ]);
    output(
        command
            .env_clear()
            .envs(&world.variables)
            .env("DISABLE_TELEMETRY", "1")
            .current_dir(&world.clone),
    );
    let [copy, original] = [installed(&world, ""), Path::new(PROJECT).join("skills")]
        .map(|folder| std::fs::read(folder.join("unittest/plugin.wasm")).unwrap());
    assert!(copy == original);
    assert_eq!(names(&skills(&world, &["list"])), ["unittest"]);
    assert_has(
        &world
            .run(&["test", "--path", "clone"])
            .expect("passed", 0)
            .stderr,
        "unittest has no grant",
    );
}
