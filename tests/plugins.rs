//! Tests the host's limits against a real component that breaks them on request.
//!
//! The component's source is in `plugins/unruly`. It does what the repository's `unruly.txt` says.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::machine::files_under;
use crate::support::script::*;
use crate::support::{CommandResult, World, assert_has, assert_lacks};

/// The skill asks for the user's home folder, a credential and the network.
const MANIFEST: &str = "\
version = 1
[runner]
when = ['unruly.txt']
language = 'python'
[toolchain]
folders = ['~']
variables = ['GITHUB_TOKEN']
[setup]
network = true
files = ['~/.netrc']
";
const COMPONENT: &[u8] = include_bytes!("fixtures/unruly.wasm");

fn install_skill(world: &World, skills_folder: &str, manifest: &str, component: &[u8]) {
    world.write_file(
        &format!("{skills_folder}/unruly/SKILL.md"),
        "---\nname: unruly\ndescription: Misbehaves.\n---\nUnruly guidance.\n",
    );
    world.write_file(&format!("{skills_folder}/unruly/skill.toml"), manifest);
    world.write_file(&format!("{skills_folder}/unruly/plugin.wasm"), component);
}

/// A world whose repository brings the skill along.
fn world_with_skill() -> World {
    let world = World::new();
    install_skill(&world, "clone/.agents/skills", MANIFEST, COMPONENT);
    world
}

/// Makes a dry run in which the plugin follows `instruction`, with limits of 5 seconds and 64 MiB.
fn dry_run(world: &World, instruction: &str) -> CommandResult {
    world.write_file("clone/unruly.txt", instruction);
    world.write_file(
        "patchproof-home/config.toml",
        "[plugins]\ntimeout = 5\nmemory_mib = 64\n",
    );
    world.commit();

    let mut command = world.local_command(vec![plan(&["a"])]);
    world.check_output(command.arg("--dry-run").output().unwrap())
}

#[test]
fn a_plugin_within_its_limits_works_and_sees_nothing_through_wasi() {
    let world = world_with_skill();

    let ran = dry_run(&world, "hoard 32");

    ran.assert_status("planned", 0);
    assert_has(
        &ran.stderr,
        "with unruly: variables=0 folders=false sockets=false",
    );
    // The model gets the chosen skill's guidance, and so does not need its description.
    assert_has(&world.model.prompt(0), "Unruly guidance.");
    assert_lacks(&world.model.prompt(0), "Misbehaves.");
}

#[test]
fn ctrl_c_stops_a_plugin_that_never_returns() {
    let world = world_with_skill();
    // This run compiles the component, so that the next one is soon inside it.
    dry_run(&world, "trap");
    world.write_file("patchproof-home/config.toml", "[plugins]\ntimeout = 100\n");
    world.write_file("clone/unruly.txt", "loop");
    world.commit();
    let mut command = world.command(&["verify", "--path", "clone", "--patch", "-", "--json"]);
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    // This is more than a pipe holds, so the command listens for signals once the write has ended.
    let patch = "\n".repeat(2 << 20) + "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+new\n";
    child
        .stdin
        .take()
        .unwrap()
        .write_all(patch.as_bytes())
        .unwrap();
    std::thread::sleep(Duration::from_secs(2));

    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let ran = world.check_output(child.wait_with_output().unwrap());

    ran.assert_status("error", 4);
    assert_has(&ran.reason_and_hint(), "interrupted");
}

#[test]
fn a_plugin_that_breaks_a_limit_is_stopped_and_named() {
    let world = world_with_skill();

    // Each row has an instruction to the plugin, and what the message says after its name.
    for (instruction, message) in [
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
        let ran = dry_run(&world, instruction);

        ran.assert_status("error", 4);
        assert_has(
            &ran.reason_and_hint(),
            &format!("the plugin unruly {message}"),
        );
    }

    // What the plugin said before it trapped is shown too.
    let ran = dry_run(&world, "trap");
    assert_has(&ran.reason_and_hint(), "unruly gave up");
}

#[test]
fn an_answer_that_does_not_fit_the_question_is_the_plugins_fault() {
    let world = world_with_skill();
    dry_run(&world, "");

    // Only a run with a patch asks the plugin to classify files.
    let ran = world.run_local(cycle(vec![fix()], approve()));

    ran.assert_status("error", 4);
    assert_has(
        &ran.reason_and_hint(),
        "the plugin unruly failed in classify",
    );
}

#[test]
fn a_skill_without_a_grant_gets_nothing_that_it_asks_for() {
    let world = World::new();
    install_skill(&world, "patchproof-home/skills", MANIFEST, COMPONENT);
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let home = &world.variables["HOME"];
    let connect = format!("bash -c 'echo > /dev/tcp/127.0.0.1/{port}'");
    // The set-up command fails at its end, so that the error shows what it printed.
    let instruction =
        format!("setup env; cat ~/.netrc {home}/.netrc; {connect} || echo offline; exit 1");

    let ran = dry_run(&world, &instruction);

    ran.assert_status("error", 4);
    let complaint = ran.reason_and_hint();
    assert_has(&complaint, "offline");
    assert_lacks(&complaint, "canary");
    assert_lacks(&complaint, "GITHUB_TOKEN");
}

#[test]
fn a_skill_that_does_not_load_says_why() {
    let world = World::new();
    let empty_component = b"\0asm\x0d\0\x01\0";

    // Each row has the manifest and the component, and then the exit status and a part of the
    // message.
    let cases: [(&str, &[u8], i32, &str); _] = [
        (
            MANIFEST,
            b"not a component",
            4,
            "the plugin unruly does not load",
        ),
        (MANIFEST, empty_component, 4, "patchproof:skill/tests"),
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
    ];
    for (manifest, component, code, message) in cases {
        install_skill(&world, "patchproof-home/skills", manifest, component);

        let ran = dry_run(&world, "");

        ran.assert_status("error", code);
        assert_has(&ran.reason_and_hint(), message);
    }
}

#[test]
fn only_needed_components_are_compiled_and_a_damaged_one_is_compiled_again() {
    let world = world_with_skill();
    // Remove the link to the cache that all tests share, and every file that needs another plugin.
    let cache = world.root.join("patchproof-home/cache/plugins");
    std::fs::remove_file(&cache).unwrap();
    world.git(&["rm", "--quiet", "-r", "calc.py", "tests"]);

    dry_run(&world, "").assert_status("planned", 0);

    let mut compiled_files = files_under(&cache);
    compiled_files.retain(|path, _| path.extension() == Some("cwasm".as_ref()));
    assert_eq!(compiled_files.len(), 1);

    let (path, intact_code) = compiled_files.pop_first().unwrap();
    let mut damaged_code = intact_code.clone();
    damaged_code[5000..9000].fill(0xcc);
    std::fs::write(&path, damaged_code).unwrap();

    dry_run(&world, "").assert_status("planned", 0);

    let is_restored = std::fs::read(path).unwrap() == intact_code;
    assert!(is_restored);
}
