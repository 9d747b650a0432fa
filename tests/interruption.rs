//! Checks that Ctrl-C and `kill -9` lose no work and leave no process behind.

use std::io::Write;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::machine::{files_under, is_sleeping, unique_duration, wait_until};
use crate::support::script::*;
use crate::support::{World, assert_has, on_every_backend};

/// Reads the patch of the world's only run from its folder, since a killed run prints no result.
fn saved_patch(world: &World) -> String {
    let files = files_under(&world.root.join("patchproof-home/runs"));
    let (_, patch) = files
        .iter()
        .find(|(path, _)| path.ends_with("patch.diff"))
        .unwrap();
    String::from_utf8_lossy(patch).into_owned()
}

#[test]
fn ctrl_c_while_waiting_for_the_model_ends_the_run_and_keeps_the_patch() {
    let world = World::new();
    let script = vec![plan(&["a"]), Answer::Calls(vec![fix()]), Answer::Never];
    let child = world.local_command(script).spawn().unwrap();
    wait_until("the third request", || world.model.requests().len() == 3);

    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let ran = world.check_output(child.wait_with_output().unwrap());

    ran.assert_status("error", 4);
    assert_has(&ran.reason_and_hint(), "interrupted");
    assert_has(&ran.read_output_file("patch"), "+    return a + b");
    assert_eq!(ran.journal(&world).last().unwrap()["event"], "finished");
}

#[test]
fn ctrl_c_ends_work_that_never_looks_for_it() {
    // Reading a patch from a pipe that stays open is such work, as is any long computation.
    let world = World::new();
    let mut command = world.command(&["verify", "--path", "clone", "--patch", "-", "--json"]);
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    // This is more than a pipe holds, so the command is reading once the write has ended.
    input.write_all(&vec![b'\n'; 2 << 20]).unwrap();

    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    wait_until("the command ends", || child.try_wait().unwrap().is_some());

    let ran = world.check_output(child.wait_with_output().unwrap());
    ran.assert_status("error", 4);
    assert_has(&ran.reason_and_hint(), "interrupted");
}

on_every_backend! {
    fn a_signal_during_a_command_ends_it_and_keeps_the_patch(backend) {
        for (signal, expected_code) in [(Signal::INT, Some(4)), (Signal::KILL, None)] {
            let world = World::new().with_sandbox(backend);
            let duration = unique_duration();
            // `setsid` takes the process out of the command's process group.
            let calls = vec![fix(), shell(&format!("setsid sleep {duration} & wait"))];
            let script = vec![plan(&["a"]), Answer::Calls(calls)];
            let mut child = world.local_command(script).spawn().unwrap();
            wait_until("the command runs", || is_sleeping(&duration));

            kill_process(Pid::from_child(&child), signal).unwrap();

            assert_eq!(child.wait().unwrap().code(), expected_code);
            wait_until("the command is gone", || !is_sleeping(&duration));
            assert_has(&saved_patch(&world), "+    return a + b");
        }
    }
}
