use std::io::Write;
use std::process::Stdio;

use super::*;
use crate::support::{assert_has, assert_lacks};

const SKILL: &str = "clone/.agents/skills/unruly";

/// What set-up sees of a variable and of the network.
fn set_up(world: &World) -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!(
        "bash -c 'echo > /dev/tcp/127.0.0.1/{}' 2>/dev/null",
        listener.local_addr().unwrap().port()
    );
    world.put(
        "clone/unruly.txt",
        format!("setup echo seen=$MIRROR $({connect} && echo yes || echo no); exit 1"),
    );
    world
        .run(&["test", "--path", "clone"])
        .expect("error", 4)
        .stderr
        .clone()
}

fn answer(world: &World, reply: &str) -> Ran {
    let mut child = world
        .command(&["skills", "grant", "unruly", "--path", "clone", "--json"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(reply.as_bytes())
        .unwrap();
    world.finish(child.wait_with_output().unwrap())
}

#[test]
fn a_grant_is_shown_first_holds_for_one_digest_and_can_be_revoked() {
    let mut world = World::new();
    world.set("MIRROR", "there");
    plugin(&world, SKILL, COMPONENT);
    let manifest = format!("{MANIFEST}variables = ['MIRROR']\n");
    world.put(&format!("{SKILL}/skill.toml"), &manifest);

    let refused = answer(&world, "\n");
    assert_has(
        &refused.expect("declined", 1).stderr,
        "name: \"MIRROR\"\n  - during set-up, use the network",
    );
    let without = set_up(&world);
    assert_has(&without, "seen= no");
    assert_has(&without, "unruly has no grant");

    assert_eq!(names(&answer(&world, "y\n")), ["unruly"]);
    let with = set_up(&world);
    assert_has(&with, "seen=there yes");
    assert_lacks(&with, "has no grant");

    // A custom section changes the bytes and nothing else.
    world.put(
        &format!("{SKILL}/plugin.wasm"),
        [COMPONENT, b"\0\x02\x01x"].concat(),
    );
    assert_eq!(
        skills(&world, &["list"]).json["skills"][0]["granted"],
        false
    );
    world.put(&format!("{SKILL}/plugin.wasm"), COMPONENT);
    world.put(
        &format!("{SKILL}/skill.toml"),
        format!("{manifest}files = ['~/.netrc']\n"),
    );
    assert_has(&set_up(&world), "seen= no");

    world.put(&format!("{SKILL}/skill.toml"), &manifest);
    shell(&world, &format!("cp -r {SKILL} {SKILL}-twin"));
    assert_eq!(
        names(&skills(&world, &["revoke", "unruly-twin"])),
        ["unruly-twin"]
    );
    assert_has(&set_up(&world), "seen= no");
}

#[test]
fn no_grant_covers_a_credential() {
    let world = World::new();
    plugin(&world, SKILL, COMPONENT);
    for request in [
        "variables = ['GITHUB_TOKEN']",
        "[toolchain]\nhomes = { LLM_API_KEY = '/' }",
    ] {
        world.put(
            &format!("{SKILL}/skill.toml"),
            format!("{MANIFEST}{request}"),
        );
        assert_has(
            &skills(&world, &["grant", "unruly", "--yes"])
                .expect("declined", 1)
                .complaint(),
            "which no command may see",
        );
    }
}
