//! Tests where settings are read from, and which source wins.

use std::fs;

use crate::support::script::*;
use crate::support::{World, assert_has};

/// Finds the `max_retries` in effect, by counting the cycles of a model that changes nothing.
fn count_cycles(world: &World, flags: &[&str]) -> usize {
    let idle_cycles = (0..9).flat_map(|_| [plan(&["a"]), finish_step()]);
    world.model.set_script(idle_cycles);

    let arguments = [
        &["run", "--issue-file", "issue.md", "--path", "clone"],
        flags,
    ]
    .concat();
    world.run(&arguments).assert_status("failed", 1);

    let requests_per_cycle = 2;
    world.model.requests().len() / requests_per_cycle
}

#[test]
fn flags_beat_the_environment_then_dotenv_then_the_repository_then_the_user() {
    let mut world = World::new();
    assert_eq!(count_cycles(&world, &[]), 3);

    world.write_file(
        "patchproof-home/config.toml",
        "version = 1\nmax_retries = 2",
    );
    assert_eq!(count_cycles(&world, &[]), 2);

    // The repository's file counts only once it is in the base commit.
    world.write_file("clone/patchproof.toml", "\u{feff}max_retries = 4\r\n");
    assert_eq!(count_cycles(&world, &[]), 2);
    world.commit();
    assert_eq!(count_cycles(&world, &[]), 4);

    let dotenv = concat!(
        "\u{feff}not ours at all\r\n",
        "export MAX_RETRIES=\"5\" # ours\r\n",
        "PATCHPROOF_HOME=elsewhere\r\n",
    );
    world.write_file(".env", dotenv);
    assert_eq!(count_cycles(&world, &[]), 5);
    assert!(!world.root.join("elsewhere").exists());

    world.set_variable("MAX_RETRIES", "6");
    assert_eq!(count_cycles(&world, &[]), 6);

    assert_eq!(count_cycles(&world, &["--max-retries", "1"]), 1);
}

#[test]
fn a_dotenv_that_git_tracks_is_not_read() {
    let world = World::with_files(&[(".env", "MAX_RETRIES=broken\n")]);
    let dry_run_in_clone = || {
        world.model.set_script([plan(&["a"])]);
        let mut command =
            world.command(&["run", "--issue-file", "../issue.md", "--dry-run", "--json"]);
        world.check_output(command.current_dir(&world.clone).output().unwrap())
    };

    let ran = dry_run_in_clone();
    ran.assert_status("planned", 0);
    assert_has(&ran.stderr, "git tracks it");

    // Once the file is untracked, it is read, and its mistakes are errors.
    world.git(&["rm", "--quiet", "--cached", ".env"]);
    let ran = dry_run_in_clone();
    ran.assert_status("error", 2);
    assert_has(&ran.reason_and_hint(), "MAX_RETRIES");

    // The unclosed quote on the first line swallows the second.
    world.write_file("clone/.env", "GREETING=it's\nLLM_MODEL=local/other\n");
    let ran = dry_run_in_clone();
    ran.assert_status("error", 2);
    assert_has(&ran.reason_and_hint(), "line 2: LLM_MODEL does not parse");
}

#[test]
fn without_patchproof_home_the_xdg_folders_are_used() {
    let mut world = World::new();
    world.variables.remove("PATCHPROOF_HOME");
    // A `.env` cannot set that variable, even when the environment leaves it unset.
    world.write_file(".env", "PATCHPROOF_HOME=elsewhere\n");
    // Move the cache to its XDG place, so that the plugins need not be compiled again.
    let cache_home = world.root.join("patchproof-home");
    fs::rename(cache_home.join("cache"), cache_home.join("patchproof")).unwrap();
    world.set_variable("XDG_CACHE_HOME", cache_home.to_str().unwrap());
    world.set_variable("WORKSPACE_DIR", "copies");
    world.write_file("home/.config/patchproof/config.toml", "max_retries = 2");

    assert_eq!(count_cycles(&world, &[]), 2);

    for folder in ["home/.local/state/patchproof/runs", "copies"] {
        let entries = fs::read_dir(world.root.join(folder)).unwrap();
        assert_eq!(entries.count(), 1, "{folder}");
    }
    assert!(!world.root.join("elsewhere").exists());
}
