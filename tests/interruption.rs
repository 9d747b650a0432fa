//! Ctrl-C and `kill -9` lose no work and leave no process.

use rustix::process::{Pid, Signal, kill_process};

use crate::support::machine::{files_under, is_sleeping, unique_duration, wait_until};
use crate::support::script::*;
use crate::support::{World, assert_has, on_every_backend};

#[test]
fn ctrl_c_while_waiting_for_the_model() {
    let world = World::new();
    let child = world
        .local_command(vec![
            plan(&["a"]),
            Answer::Calls(vec![fix()]),
            Answer::Never,
        ])
        .spawn()
        .unwrap();
    wait_until("the third request", || world.model.requests().len() == 3);
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let ran = world.finish(child.wait_with_output().unwrap());
    assert_has(&ran.expect("error", 4).complaint(), "interrupted");
    assert_has(&ran.file("patch"), "+    return a + b");
    assert_eq!(ran.journal(&world).last().unwrap()["event"], "finished");
}

on_every_backend! {
    fn a_signal_during_a_command_ends_it_and_keeps_the_patch(backend) {
        for signal in [Signal::INT, Signal::KILL] {
            let (world, duration) = (World::new().sandboxed(backend), unique_duration());
            let calls = vec![fix(), shell(&format!("setsid sleep {duration} & wait"))];
            let mut child = world.local_command(vec![plan(&["a"]), Answer::Calls(calls)]).spawn().unwrap();
            wait_until("the command runs", || is_sleeping(&duration));
            kill_process(Pid::from_child(&child), signal).unwrap();
            assert_eq!(child.wait().unwrap().code(), (signal == Signal::INT).then_some(4));
            wait_until("the command is gone", || !is_sleeping(&duration));
            let kept = files_under(&world.root.join("own/runs"));
            let (_, patch) = kept.iter().find(|(path, _)| path.ends_with("patch.diff")).unwrap();
            assert_has(&String::from_utf8_lossy(patch), "+    return a + b");
        }
    }
}
