//! Tests that a project gets the version of its toolchain that it asks for.

use std::os::unix::fs::symlink;

use super::{sentences, verify_fix};
use crate::languages::toolchains::{has_tool, run_verify, world_with_toolchains};
use crate::support::http_server::{Response, Server};
use crate::support::machine::{fetched_tool, require, search_path};
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};

const PACKAGE: (&str, &str) = ("package.json", r#"{"scripts": {"test": "node --test"}}"#);

/// Returns a module of node:test that asserts `condition`.
fn node_test(condition: &str) -> String {
    format!(
        "const calc = require('./calc.js');\n\
         require('node:test')('it', () => require('assert').ok({condition}));"
    )
}

/// Returns a world whose working tree mends `add`, and whose tests pass only on Node.js `major`.
fn node_world(major: u32) -> World {
    let version_check = format!("process.version.startsWith('v{major}.')");
    let world = world_with_toolchains(&[
        PACKAGE,
        (".nvmrc", &format!("v{major}\r\n")),
        ("calc.js", "exports.add = (a, b) => a - b;"),
        ("version.test.js", &node_test(&version_check)),
    ]);
    world.write_file("clone/calc.js", "exports.add = (a, b) => a + b;");
    let regression_test = node_test(&format!("calc.add(2, 3) === 5 && {version_check}"));
    world.write_file("clone/add.test.js", regression_test);
    world
}

/// Hides the version managers of this machine.
fn use_empty_home(world: &mut World) {
    let home = world.root.join("home");
    world.set_variable("HOME", home.to_str().unwrap());
}

#[test]
fn a_version_that_is_not_installed_is_fetched_from_conda_forge_once() {
    if !has_tool("micromamba --version") {
        return;
    }
    let mut world = node_world(22);
    use_empty_home(&mut world);

    run_verify(&world).assert_status("verified", 0);
    let check_of_variable = r#"extra_setup = ['test "$PATCHPROOF_NODE_FETCHED" = 1']"#;
    world.write_file("clone/patchproof.toml", check_of_variable);
    let second = world.run(&["test", "--path", "clone"]);

    second.assert_status("passed", 0);
    assert_lacks(&second.stderr, "fetching");
}

#[test]
fn a_version_that_a_version_manager_has_is_used_without_fetching() {
    let Some(node) = fetched_tool("node") else {
        return;
    };
    let program = node.canonicalize().unwrap();
    let printed = std::process::Command::new(&program)
        .arg("-v")
        .output()
        .unwrap();
    let version = String::from_utf8(printed.stdout).unwrap();
    let mut world = node_world(version[1..].split('.').next().unwrap().parse().unwrap());
    world.write_file("home/.nvm/versions/node/.keep", "");
    let installation = program.ancestors().nth(2).unwrap();
    symlink(
        installation,
        world.root.join("home/.nvm/versions/node/mine"),
    )
    .unwrap();
    use_empty_home(&mut world);
    world.write_file("patchproof-home/config.toml", "fetch_toolchains = false");

    let ran = run_verify(&world);

    ran.assert_status("verified", 0);
    assert_eq!(sentences(&ran, "setup_notes"), "[]");
}

#[test]
fn without_micromamba_the_nearest_version_is_used_and_the_evidence_says_so() {
    let world = World::with_files(&[(".python-version", "3.99")]);
    let mut folders = std::env::split_paths(search_path());
    if !require(
        "a PATH without micromamba",
        !folders.any(|folder| folder.join("micromamba").exists()),
    ) {
        return;
    }

    let ran = verify_fix(&world);

    ran.assert_status("verified", 0);
    assert_has(
        &sentences(&ran, "setup_notes"),
        ".python-version asks for python 3.99, but 3.",
    );

    world.write_file(
        "clone/calc.py",
        format!("syntax of the future\n{CALC_SOURCE}"),
    );
    world.commit();
    world.write_file("clone/README.md", "A change");
    let ran = world.run(&["verify", "--path", "clone", "--base", "HEAD"]);
    assert_has(
        &ran.assert_status("error", 4).reason_and_hint(),
        "install micromamba",
    );
}

#[test]
fn a_version_that_the_channel_lacks_is_asked_for_once_and_an_outage_is_not_remembered() {
    if !has_tool("micromamba --version") {
        return;
    }
    let channel = |status| {
        Server::start(move |request| {
            let is_index = request.path.ends_with("/repodata.json");
            let status = if is_index { status } else { 404 };
            Some(Response::new(
                status,
                "application/json",
                r#"{"packages": {}}"#,
            ))
        })
    };
    let mut world = World::with_files(&[(".python-version", "3.99")]);
    let path = format!("{}:{}", search_path(), std::env::var("PATH").unwrap());
    world.set_variable("PATH", &path);
    let mut test_with = |server: &Server| {
        world.set_variable("MAMBA_CHANNEL_ALIAS", &server.url);
        world.run(&["test", "--path", "clone"]).stderr
    };

    let empty_channel = channel(200);
    assert_has(&test_with(&channel(403)), "fetching it failed");
    assert_has(&test_with(&empty_channel), "fetching python");
    let third = test_with(&empty_channel);
    assert_has(&third, "conda-forge does not have it");
    assert_lacks(&third, "fetching python");
}

#[test]
fn a_patch_that_asks_for_another_version_is_not_verified() {
    let world = World::with_files(&[(".python-version", "3")]);
    world.write_file("clone/.python-version", "3.99");

    let ran = verify_fix(&world);

    ran.assert_status("unverified", 3);
    assert_has(&sentences(&ran, "changed_recipe"), ".python-version");
}

#[test]
fn a_patch_may_ask_for_the_version_that_was_used() {
    let world = World::new();
    world.write_file("clone/.python-version", "3");

    verify_fix(&world).assert_status("verified", 0);
}
