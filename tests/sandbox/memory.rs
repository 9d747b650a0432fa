//! Checks the limit on a command's memory, and that Patchproof works under a limit of its own.

use std::os::unix::process::CommandExt;

use rustix::process::{Resource, Rlimit, setrlimit};

use crate::support::script::*;
use crate::support::{World, assert_has, on_backends};
use crate::verify::write_fix_and_test;

/// Each function takes memory in one way. The limit is 300 MiB.
const MEMORY_SCRIPT: &str = r#"
import mmap, os, time

def reserve():
    mmap.mmap(-1, 2 << 30, flags=mmap.MAP_PRIVATE)[0] = 1

def share():
    data = b"x" * (200 << 20)
    os.fork(); os.fork()
    time.sleep(0.5)

def hold(mib):
    data = b"x" * (mib << 20)
    time.sleep(100)
"#;

on_backends! {
    [namespaces, landlock]

    fn the_memory_that_a_commands_processes_use_together_is_limited(backend) {
        let world = World::with_files(&[("memory.py", MEMORY_SCRIPT)]).with_sandbox(backend);
        world.write_file("patchproof-home/config.toml", "sandbox_memory_mib = 300");
        let call = |function: &str| format!("python -c 'import memory; memory.{function}'");

        let (results, _) = world.run_tool_calls(vec![
            shell(&call("reserve()")),
            shell(&call("share()")),
            shell(&call("hold(400)")),
            shell(&format!("{} & {}", call("hold(100)"), call("hold(240)"))),
        ]);

        assert_eq!(results[..2], ["exit status 0", "exit status 0"]);
        for result in &results[2..] {
            assert_has(result, "exit status 137");
            assert_has(result, "passed its limit of 300 MiB of memory");
        }
    }
}

#[test]
fn plugins_work_under_a_limit_on_address_space() {
    const LIMIT_BYTES: Option<u64> = Some(4000 << 20);
    let world = World::new();
    write_fix_and_test(&world);
    let mut command = world.command(&["verify", "--path", "clone", "--json"]);
    let limit = Rlimit {
        current: LIMIT_BYTES,
        maximum: LIMIT_BYTES,
    };
    // SAFETY: The closure makes one system call, and allocates nothing.
    unsafe { command.pre_exec(move || Ok(setrlimit(Resource::As, limit)?)) };

    let ran = world.check_output(command.output().unwrap());

    ran.assert_status("verified", 0);
    assert_has(&ran.stderr, "limits the address space to 4000 MiB");
}
