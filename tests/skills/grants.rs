//! Tests of grants, by which a user lets a skill have what its manifest asks for.

use std::io::Write;
use std::net::TcpListener;
use std::process::Stdio;

use super::command::{first_skill, run_skills, skill_names};
use super::fixtures::{RUNNER_MANIFEST, UNRULY_COMPONENT, run_shell, write_unruly_skill};
use crate::support::{CommandResult, World, assert_has, assert_lacks};

const SKILL_FOLDER: &str = "clone/.agents/skills/unruly";
/// This is what [`probe_setup`] prints when set-up has neither the variable nor the network.
const SEES_NOTHING: &str = "seen= no";

fn write_manifest(world: &World, manifest: &str) {
    world.write_file(&format!("{SKILL_FOLDER}/skill.toml"), manifest);
}

/// Runs the skill's set-up, and returns the log. It has `seen=`, the value that set-up sees in
/// `MIRROR`, and `yes` or `no` for whether set-up can reach a listener outside the sandbox.
fn probe_setup(world: &World) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let connect = format!("bash -c 'echo > /dev/tcp/127.0.0.1/{port}' 2>/dev/null");
    // The command fails on purpose, because only a failed set-up shows its output.
    let order = format!("setup echo seen=$MIRROR $({connect} && echo yes || echo no); exit 1");
    world.write_file("clone/unruly.txt", order);

    let result = world.run(&["test", "--path", "clone"]);
    result.assert_status("error", 4);
    result.stderr
}

/// Runs `skills grant`, and types `reply` at its question.
fn grant_with_reply(world: &World, reply: &str) -> CommandResult {
    let mut process = world
        .command(&["skills", "grant", "unruly", "--path", "clone", "--json"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = process.stdin.take().unwrap();
    stdin.write_all(reply.as_bytes()).unwrap();
    drop(stdin);
    world.check_output(process.wait_with_output().unwrap())
}

#[test]
fn a_grant_is_shown_first_holds_for_one_digest_and_can_be_revoked() {
    let mut world = World::new();
    world.set_variable("MIRROR", "there");
    write_unruly_skill(&world, SKILL_FOLDER, UNRULY_COMPONENT);
    let manifest = format!("{RUNNER_MANIFEST}variables = ['MIRROR']\n");
    write_manifest(&world, &manifest);

    // The question lists what the skill asks for, and the default answer is no.
    let declined = grant_with_reply(&world, "\n");
    declined.assert_status("declined", 1);
    let listed_requests = "name: \"MIRROR\"\n  - during set-up, use the network";
    assert_has(&declined.stderr, listed_requests);
    let log_without_grant = probe_setup(&world);
    assert_has(&log_without_grant, SEES_NOTHING);
    assert_has(&log_without_grant, "unruly has no grant");

    assert_eq!(skill_names(&grant_with_reply(&world, "y\n")), ["unruly"]);
    let log_with_grant = probe_setup(&world);
    assert_has(&log_with_grant, "seen=there yes");
    assert_lacks(&log_with_grant, "has no grant");

    // Other bytes in the component end the grant. A custom section changes nothing else about it.
    let component_path = format!("{SKILL_FOLDER}/plugin.wasm");
    let custom_section = b"\0\x02\x01x";
    world.write_file(&component_path, [UNRULY_COMPONENT, custom_section].concat());
    let listing = run_skills(&world, &["list"]);
    assert_eq!(first_skill(&listing)["granted"], false);
    world.write_file(&component_path, UNRULY_COMPONENT);

    // So does a manifest that asks for more.
    write_manifest(&world, &format!("{manifest}files = ['~/.netrc']\n"));
    assert_has(&probe_setup(&world), SEES_NOTHING);
    write_manifest(&world, &manifest);

    // A grant belongs to the contents, so revoking it for an identical copy revokes it for both.
    run_shell(&world, &format!("cp -r {SKILL_FOLDER} {SKILL_FOLDER}-twin"));
    let revoked = run_skills(&world, &["revoke", "unruly-twin"]);
    assert_eq!(skill_names(&revoked), ["unruly-twin"]);
    assert_has(&probe_setup(&world), SEES_NOTHING);
}

#[test]
fn no_grant_covers_a_credential() {
    let world = World::new();
    write_unruly_skill(&world, SKILL_FOLDER, UNRULY_COMPONENT);
    for request in [
        "variables = ['GITHUB_TOKEN']",
        "[toolchain]\nhomes = { LLM_API_KEY = '/' }",
    ] {
        write_manifest(&world, &format!("{RUNNER_MANIFEST}{request}"));

        let result = run_skills(&world, &["grant", "unruly", "--yes"]);

        result.assert_status("declined", 1);
        assert_has(&result.reason_and_hint(), "which no command may see");
    }
}
