//! Tests what only the container backend does. The tests in `sandbox/` run on this backend too.

use std::path::Path;

use crate::fake_program;
use crate::support::container::{image, podman, storage_variables};
use crate::support::machine::{is_sleeping, require, unique_duration, wait_until};
use crate::support::sandbox::has_sandbox;
use crate::support::script::*;
use crate::support::{World, assert_has};

/// Whether any container, running or not, mounts a folder of this world.
fn has_container(world: &World) -> bool {
    let mounts = podman(&[
        "ps",
        "--all",
        "--no-trunc",
        "--filter=label=patchproof",
        "--format={{.Mounts}}",
    ]);
    mounts.contains(world.root.to_str().unwrap())
}

/// A wrapper around Podman that never asks a registry. It answers for the suggested Python image
/// with the tests' image, knows no other, and starts no container while `failure_switch` exists.
fn offline_podman(failure_switch: &Path) -> String {
    let image = image().unwrap();
    let failure_switch = failure_switch.display();
    format!(
        "#!/bin/sh\n\
         case \"$*\" in\n\
         *' -- docker.io/library/python:'*) \
         set -- image inspect --format='{{{{.Id}}}}' {image};;\n\
         *' -- '*) echo no such image; exit 125;;\n\
         *' run '*) [ ! -e {failure_switch} ] || {{ echo out of order; exit 1; }};;\n\
         esac\n\
         exec /usr/bin/podman \"$@\""
    )
}

#[test]
fn a_command_has_no_privileges_and_is_held_to_its_limits() {
    if !has_sandbox("container") {
        return;
    }
    let world = World::new().with_sandbox("container");
    world.write_file(
        "patchproof-home/config.toml",
        "[container]\nmemory_mib = 200\nprocesses = 30",
    );
    let show_privileges = shell(
        "test $(id -u) != 0 && ! touch /usr/planted 2>/dev/null \
         && grep -E '^(CapBnd|NoNewPrivs)' /proc/self/status",
    );
    let use_400_mib = shell("python -c 'text = b\"x\" * (400 << 20)'");
    let start_60_processes = shell(
        "python -c 'import subprocess; \
         [subprocess.Popen([\"sleep\", \"99\"]) for _ in range(60)]'",
    );
    // Podman uses this status for its own failures, but here it is the command's.
    let exit_like_podman = shell("exit 125");

    let (results, _) = world.run_tool_calls(vec![
        show_privileges,
        use_400_mib,
        start_60_processes,
        exit_like_podman,
    ]);

    assert_eq!(
        results[0],
        "exit status 0\nCapBnd:\t0000000000000000\nNoNewPrivs:\t1"
    );
    assert_has(&results[3], "exit status 125");

    // Rootless Podman has no control groups under cgroup v1, and so cannot enforce the limits.
    let controllers = podman(&["info", "--format={{.Host.CgroupControllers}}"]);
    let can_limit = controllers.contains("memory") && controllers.contains("pids");
    if require("a control group for Podman's limits", can_limit) {
        assert_has(&results[1], "exit status 137");
        assert_has(&results[2], "Resource temporarily unavailable");
    }
}

#[test]
fn the_container_is_removed_when_patchproof_is_killed() {
    if !has_sandbox("container") {
        return;
    }
    let world = World::new().with_sandbox("container");
    let duration = unique_duration();
    // The command first kills the process inside the container that would otherwise end it.
    let command = shell(&format!("kill -KILL -1; sleep {duration}"));
    let script = vec![Answer::Calls(vec![command])];
    let mut child = world.local_command(script).spawn().unwrap();
    wait_until("the command runs", || is_sleeping(&duration));
    assert!(has_container(&world));

    child.kill().unwrap();
    child.wait().unwrap();

    wait_until("the container is gone", || {
        !has_container(&world) && !is_sleeping(&duration)
    });
}

#[test]
fn the_runner_suggests_an_image_and_a_container_that_cannot_start_is_an_error() {
    if !has_sandbox("container") {
        return;
    }
    let mut world = World::new();
    world.variables.extend(storage_variables());
    world.write_file("patchproof-home/config.toml", "sandbox = 'container'");
    let failure_switch = world.root.join("broken");
    fake_program::install(&mut world, "podman", &offline_podman(&failure_switch));

    let ran = world.run_local(good_fix());
    ran.assert_status("verified", 0);
    assert_eq!(ran.json["evidence"]["sandbox"], "container");

    let ran = world.run(&["test", "--path", "clone", "--image", "other"]);
    ran.assert_status("error", 4);
    assert_has(
        &ran.reason_and_hint(),
        "cannot get the image other: no such",
    );

    std::fs::write(failure_switch, "").unwrap();
    let ran = world.run(&["test", "--path", "clone"]);
    ran.assert_status("error", 4);
    assert_has(&ran.stdout, "the container did not start: out of order");
}
