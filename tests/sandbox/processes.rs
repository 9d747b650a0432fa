//! Checks that a command may start processes, and that they stay within its limits and end with it.

use std::process::Command;

use crate::support::machine::{self, is_sleeping, unique_duration};
use crate::support::script::*;
use crate::support::{World, assert_has, on_every_backend};

/// This script tries each of Python's ways to work in parallel, and prints those that work.
pub const CONCURRENCY_SCRIPT: &str = include_str!("../fixtures/concurrency.py");

on_every_backend! {
    fn asyncio_and_multiprocessing_work(backend) {
        let world = World::with_files(&[("concurrency.py", CONCURRENCY_SCRIPT)]).with_sandbox(backend);

        let output = world.run_in_sandbox("python concurrency.py");
        assert_eq!(output, "exit status 0\nasyncio fork spawn");

        // Landlock can allow a command its own named Unix sockets only from version 9 on.
        if backend != "landlock" || machine::landlock_abi() >= 9 {
            let output = world.run_in_sandbox("python concurrency.py sockets");
            assert_eq!(
                output,
                "exit status 0\nasyncio fork spawn forkserver manager"
            );
        }
    }

    fn node_workers_work(backend) {
        let Some(node) = machine::fetched_tool("node") else {
            return;
        };
        let node = node.canonicalize().unwrap();
        let mut world = World::new().with_sandbox(backend);
        // The project is in Python, but any installation that a skill names is mounted in the same
        // way. So one of the Python skill's variables can bring Node.js in.
        let installation = node.ancestors().nth(2).unwrap();
        world.set_variable("PYENV_ROOT", installation.to_str().unwrap());
        world.write_file("clone/workers.js", include_str!("../fixtures/workers.js"));
        world.commit();
        let program = match backend {
            "container" => "node",
            _ => node.to_str().unwrap(),
        };

        let output = world.run_in_sandbox(&format!("{program} workers.js"));

        assert_eq!(output, "exit status 0\nprocess\nthread");
    }

    fn a_command_ends_with_its_whole_process_tree(backend) {
        let mut world = World::new().with_sandbox(backend);
        world.set_variable("SANDBOX_TIMEOUT", "8");
        let duration = unique_duration();
        // This starts one daemon and one ordinary background process.
        let start_sleepers = format!(
            "(setsid nohup sleep {duration} >/dev/null 2>&1 &); \
             sleep {duration} & sleep 0.2; echo partial"
        );
        let count_sleepers = format!(
            "for p in /proc/*/cmdline; do xargs -0 < $p; done 2>/dev/null \
             | grep -x 'sleep {duration}' | wc -l"
        );

        let (results, _) = world.run_tool_calls(vec![
            shell(&format!("{start_sleepers}; {count_sleepers}")),
            shell(&count_sleepers),
            shell(&format!("trap '' TERM; {start_sleepers}; sleep {duration}")),
            shell("cat; echo no input"),
        ]);

        assert_eq!(results[0], "exit status 0\npartial\n2");
        assert_eq!(results[1], "exit status 0\n0");
        assert_eq!(results[2], "stopped at the time limit\npartial");
        assert_eq!(results[3], "exit status 0\nno input");
        assert!(!is_sleeping(&duration));
    }

    fn a_command_cannot_signal_the_host(backend) {
        if backend == "landlock"
            && !machine::require("Landlock version 6", machine::landlock_abi() >= 6)
        {
            return;
        }
        let world = World::new().with_sandbox(backend);
        let mut canary = Command::new("sleep")
            .arg(unique_duration())
            .spawn()
            .unwrap();

        let output = world.run_in_sandbox(&format!("kill -0 {}", canary.id()));
        canary.kill().unwrap();
        canary.wait().unwrap();

        assert_has(&output, "exit status 1");
    }

    fn output_is_bounded_and_keeps_both_ends(backend) {
        let world = World::new().with_sandbox(backend);

        let output =
            world.run_in_sandbox("echo head; head -c 1000000000 /dev/zero | tr '\\0' x; echo tail");

        assert!(output.len() < 11_000);
        assert!(output.starts_with("exit status 0\nhead\nxx"));
        assert_has(&output, "\n[999990010 bytes left out]\n");
        assert!(output.ends_with("xxtail"));
    }
}
