//! What is the container backend's own. It also takes every test of `sandbox.rs`.

use crate::support::container::{image, podman, storage};
use crate::support::machine::{has_sandbox, is_sleeping, unique_duration, wait_until};
use crate::support::script::*;
use crate::support::{World, assert_has};

#[test]
fn a_command_is_not_root_and_has_no_capabilities_and_its_limits_hold() {
    if has_sandbox("container") {
        let world = World::new().sandboxed("container");
        world.put(
            "own/config.toml",
            "[container]\nmemory_mib = 200\nprocesses = 30",
        );
        let (results, _) = world.try_calls(vec![
            shell("test $(id -u) != 0 && ! touch /usr/planted 2>/dev/null && grep -E '^(CapBnd|NoNewPrivs)' /proc/self/status"),
            shell("python -c 'text = b\"x\" * (400 << 20)'"),
            shell("python -c 'import subprocess; [subprocess.Popen([\"sleep\", \"99\"]) for _ in range(60)]'"),
            shell("exit 125"),
        ]);
        assert_eq!(
            results[0],
            "exit status 0\nCapBnd:\t0000000000000000\nNoNewPrivs:\t1"
        );
        assert_has(&results[1], "exit status 137");
        assert_has(&results[2], "Resource temporarily unavailable");
        assert_has(&results[3], "exit status 125");
    }
}

#[test]
fn the_container_is_removed_when_patchproof_is_killed() {
    if has_sandbox("container") {
        let (world, duration) = (World::new().sandboxed("container"), unique_duration());
        // It first ends the process that would end it from inside.
        let stubborn = shell(&format!("kill -KILL -1; sleep {duration}"));
        let mut run = world
            .local_command(vec![Answer::Calls(vec![stubborn])])
            .spawn()
            .unwrap();
        let is_ours = || {
            let all = podman(&[
                "ps",
                "--all",
                "--no-trunc",
                "--filter=label=patchproof",
                "--format={{.Mounts}}",
            ]);
            all.contains(world.root.to_str().unwrap())
        };
        wait_until("the command runs", || is_sleeping(&duration));
        assert!(is_ours());
        run.kill().and_then(|()| run.wait()).unwrap();
        wait_until("the container is gone", || {
            !is_ours() && !is_sleeping(&duration)
        });
    }
}

#[test]
fn the_runner_suggests_an_image_and_one_that_cannot_start_is_no_test_result() {
    if has_sandbox("container") {
        let mut world = World::new();
        world.variables.extend(storage());
        world.put("own/config.toml", "sandbox = 'container'");
        // No registry is asked: this Podman takes the suggested name for the tests' image, and can be made to fail.
        let (image, broken) = (image().unwrap(), world.root.join("broken"));
        let script = format!(
            "#!/bin/sh\ncase \"$*\" in\n*' -- docker.io/library/python:'*) set -- image inspect --format='{{{{.Id}}}}' {image};;\n\
             *' -- '*) echo no such image; exit 125;;\n*' run '*) [ ! -e {} ] || {{ echo out of order; exit 1; }};;\nesac\n\
             exec /usr/bin/podman \"$@\"",
            broken.display()
        );
        let stand_in = world.put("bin/podman", script);
        std::fs::set_permissions(
            stand_in,
            std::os::unix::fs::PermissionsExt::from_mode(0o755),
        )
        .unwrap();
        world.set(
            "PATH",
            &format!("{}/bin:{}", world.root.display(), world.variables["PATH"]),
        );
        assert_eq!(
            world.run_local(good_fix()).expect("verified", 0).json["evidence"]["sandbox"],
            "container"
        );

        let test = |flags: &[&str]| world.run(&[&["test", "--path", "clone"], flags].concat());
        assert_has(
            &test(&["--image", "other"]).expect("error", 4).complaint(),
            "cannot get the image other: no such",
        );
        std::fs::write(broken, "").unwrap();
        assert_has(
            &test(&[]).expect("error", 4).stdout,
            "the container did not start: out of order",
        );
    }
}
