//! Which source of a setting wins.

use crate::support::script::*;
use crate::support::{World, assert_has};

/// How many cycles a model that changes nothing is given.
fn cycles(world: &World, flags: &[&str]) -> usize {
    world
        .model
        .script((0..9).flat_map(|_| [plan(&["a"]), finish()]));
    world
        .run(
            &[
                &["run", "--issue-file", "issue.md", "--path", "clone"],
                flags,
            ]
            .concat(),
        )
        .expect("failed", 1);
    world.model.requests().len() / 2
}

#[test]
fn flags_beat_the_environment_then_dotenv_then_the_repository_then_the_user() {
    let mut world = World::new();
    assert_eq!(cycles(&world, &[]), 3);
    world.put("own/config.toml", "version = 1\nmax_retries = 2");
    assert_eq!(cycles(&world, &[]), 2);
    world.put("clone/patchproof.toml", "\u{feff}max_retries = 4\r\n");
    assert_eq!(cycles(&world, &[]), 2, "only the base commit's file counts");
    world.commit();
    assert_eq!(cycles(&world, &[]), 4);
    world.put(".env", "\u{feff}not ours at all\r\nexport MAX_RETRIES=\"5\" # ours\r\nPATCHPROOF_HOME=elsewhere\r\n");
    assert_eq!(cycles(&world, &[]), 5);
    assert!(!world.root.join("elsewhere").exists());
    world.set("MAX_RETRIES", "6");
    assert_eq!(cycles(&world, &[]), 6);
    assert_eq!(cycles(&world, &["--max-retries", "1"]), 1);
}

#[test]
fn a_dotenv_that_git_tracks_is_not_read() {
    let world = World::with(&[(".env", "MAX_RETRIES=broken\n")]);
    let run = || {
        world.model.script([plan(&["a"])]);
        let mut command =
            world.command(&["run", "--issue-file", "../issue.md", "--dry-run", "--json"]);
        world.finish(command.current_dir(&world.clone).output().unwrap())
    };
    assert_has(&run().expect("planned", 0).stderr, "git tracks it");
    world.git(&["rm", "--quiet", "--cached", ".env"]);
    assert_has(&run().expect("error", 2).complaint(), "MAX_RETRIES");
    world.put("clone/.env", "GREETING=it's\nLLM_MODEL=local/other\n");
    assert_has(
        &run().expect("error", 2).complaint(),
        "line 2: LLM_MODEL does not parse",
    );
}

#[test]
fn without_patchproof_home_the_xdg_folders_are_used() {
    let mut world = World::new();
    world.variables.remove("PATCHPROOF_HOME");
    std::fs::rename(
        world.root.join("own/cache"),
        world.root.join("own/patchproof"),
    )
    .unwrap();
    world.set("XDG_CACHE_HOME", &format!("{}/own", world.root.display()));
    world.set("WORKSPACE_DIR", "copies");
    world.put("home/.config/patchproof/config.toml", "max_retries = 2");
    assert_eq!(cycles(&world, &[]), 2);
    for folder in ["home/.local/state/patchproof/runs", "copies"] {
        assert_eq!(
            std::fs::read_dir(world.root.join(folder)).unwrap().count(),
            1,
            "{folder}"
        );
    }
}
