//! Tests `runs clean`, which removes old runs and the folders that no run is using.

use super::unfinished::{kill, list_runs, start_waiting_run};
use crate::support::World;
use crate::support::script::*;

/// Runs `runs clean` with `flags`, and asserts how many runs and folders it reports as removed.
#[track_caller]
fn assert_cleans(world: &World, flags: &[&str], expected: Removed) {
    let ran = world.run(&[&["runs", "clean"], flags].concat());
    let removed = Removed {
        runs: ran.json["runs"].as_array().unwrap().len(),
        folders: ran.json["folders"].as_array().unwrap().len(),
    };
    assert_eq!(removed, expected);
}

#[derive(Debug, PartialEq)]
struct Removed {
    runs: usize,
    folders: usize,
}

impl Removed {
    const NOTHING: Self = Self::runs_and_folders(0, 0);

    const fn runs_and_folders(runs: usize, folders: usize) -> Self {
        Self { runs, folders }
    }
}

#[test]
fn it_removes_what_is_idle_and_nothing_else() {
    let mut world = World::new();
    world.set_variable("WORKSPACE_DIR", "work");
    let users_files = [
        world.write_file("work/mine/file", "kept"),
        world.write_file("tmp/patchproof-notes/file", "kept"),
    ];

    // A run that is still going keeps everything.
    let child = start_waiting_run(&world);
    assert_cleans(&world, &["--all"], Removed::NOTHING);

    // A killed run leaves folders behind. A dry run only counts them, so the next call finds them.
    kill(child);
    assert_cleans(
        &world,
        &["--all", "--dry-run"],
        Removed::runs_and_folders(1, 2),
    );
    assert_cleans(&world, &[], Removed::runs_and_folders(0, 2));
    assert_cleans(&world, &[], Removed::NOTHING);

    // The run does not need those folders to be resumed.
    world.model.set_script([finish_step(), approve()]);
    world.run(&["runs", "resume"]).assert_status("verified", 0);

    assert_cleans(
        &world,
        &["--older-than", "0"],
        Removed::runs_and_folders(1, 1),
    );
    assert_eq!(list_runs(&world).len(), 0);
    for file in users_files {
        assert!(file.exists(), "{}", file.display());
    }
}
