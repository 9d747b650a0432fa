//! The host's limits, against a real component that breaks them on request (`plugins/unruly`).

use crate::support::machine::files_under;
use crate::support::script::*;
use crate::support::{Ran, World, assert_has, assert_lacks};

const MANIFEST: &str = "version = 1\n[runner]\nwhen = ['unruly.txt']\nlanguage = 'python'\n\
    [toolchain]\nfolders = ['~']\nvariables = ['GITHUB_TOKEN']\n[setup]\nnetwork = true\nfiles = ['~/.netrc']\n";
const COMPONENT: &[u8] = include_bytes!("fixtures/unruly.wasm");

fn install(world: &World, folder: &str, manifest: &str, component: &[u8]) {
    world.put(
        &format!("{folder}/unruly/SKILL.md"),
        "---\nname: unruly\ndescription: Misbehaves.\n---\nUnruly guidance.\n",
    );
    world.put(&format!("{folder}/unruly/skill.toml"), manifest);
    world.put(&format!("{folder}/unruly/plugin.wasm"), component);
}

fn plan_with(world: &World, order: &str) -> Ran {
    world.put("clone/unruly.txt", order);
    world.put(
        "own/config.toml",
        "[plugins]\ntimeout = 5\nmemory_mib = 64\n",
    );
    world.commit();
    world.finish(
        world
            .local_command(vec![plan(&["a"])])
            .arg("--dry-run")
            .output()
            .unwrap(),
    )
}

fn unruly() -> World {
    let world = World::new();
    install(&world, "clone/.agents/skills", MANIFEST, COMPONENT);
    world
}

#[test]
fn a_plugin_within_its_limits_works_and_sees_nothing_through_wasi() {
    let world = unruly();
    let ran = plan_with(&world, "hoard 32");
    assert_has(
        &ran.expect("planned", 0).stderr,
        "with unruly: variables=0 folders=false sockets=false",
    );
    assert_has(&world.model.prompt(0), "Unruly guidance.");
    assert_lacks(&world.model.prompt(0), "Misbehaves.");
}

#[test]
fn a_plugin_that_breaks_a_limit_is_stopped_and_named() {
    let world = unruly();
    for (order, complaint) in [
        ("loop", "failed in detect: it ran past its limit of 5 s"),
        ("sleep", "failed in detect: it ran past its limit of 5 s"),
        (
            "hoard 65",
            "failed in detect: it passed its limit of 64 MiB",
        ),
        ("trap", "failed in detect: wasm trap"),
        (
            "root ../..",
            "failed in detect: ../.. is not a folder of the repository",
        ),
        (
            "helper ../planted",
            "failed in prepare: \"../planted\" is not a plain file name",
        ),
    ] {
        assert_has(
            &plan_with(&world, order).expect("error", 4).complaint(),
            &format!("the plugin unruly {complaint}"),
        );
    }
    assert_has(&plan_with(&world, "trap").complaint(), "unruly gave up");
}

#[test]
fn an_answer_that_does_not_fit_the_question_is_the_plugins_fault() {
    let world = unruly();
    plan_with(&world, "");
    let complaint = world
        .run_local(cycle(vec![fix()], approve()))
        .expect("error", 4)
        .complaint();
    assert_has(&complaint, "the plugin unruly failed in classify");
}

#[test]
fn a_strangers_skill_gets_nothing_that_it_asks_for() {
    let world = World::new();
    install(&world, "own/skills", MANIFEST, COMPONENT);
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!(
        "bash -c 'echo > /dev/tcp/127.0.0.1/{}'",
        listener.local_addr().unwrap().port()
    );
    let order = format!(
        "setup env; cat ~/.netrc {}/.netrc; {connect} || echo offline; exit 1",
        world.variables["HOME"]
    );
    let complaint = plan_with(&world, &order).expect("error", 4).complaint();
    assert_has(&complaint, "offline");
    ["canary", "GITHUB_TOKEN"]
        .iter()
        .for_each(|secret| assert_lacks(&complaint, secret));
}

#[test]
fn a_skill_that_does_not_load_says_why() {
    let world = World::new();
    for (manifest, component, code, complaint) in [
        (
            MANIFEST,
            &b"not a component"[..],
            4,
            "the plugin unruly does not load",
        ),
        (MANIFEST, b"\0asm\x0d\0\x01\0", 4, "patchproof:skill/tests"),
        (
            "version = 2\nnovelty = true",
            COMPONENT,
            2,
            "it has version 2",
        ),
        (
            "version = 1\n[runer]",
            COMPONENT,
            2,
            "unknown field `runer`",
        ),
    ] {
        install(&world, "own/skills", manifest, component);
        assert_has(
            &plan_with(&world, "").expect("error", code).complaint(),
            complaint,
        );
    }
}

#[test]
fn only_needed_components_are_compiled_and_a_damaged_one_is_compiled_again() {
    let world = unruly();
    let cache = world.root.join("own/cache/plugins");
    std::fs::remove_file(&cache).unwrap();
    world.git(&["rm", "--quiet", "-r", "calc.py", "tests"]);
    plan_with(&world, "").expect("planned", 0);
    let mut compiled = files_under(&cache);
    compiled.retain(|path, _| {
        path.extension()
            .is_some_and(|extension| extension == "cwasm")
    });
    assert_eq!(compiled.len(), 1);

    let (path, mut code) = compiled.pop_first().unwrap();
    let intact = code.clone();
    code[5000..9000].fill(0xcc);
    std::fs::write(&path, code).unwrap();
    plan_with(&world, "").expect("planned", 0);
    assert!(std::fs::read(path).unwrap() == intact);
}
