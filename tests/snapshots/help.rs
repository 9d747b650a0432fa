//! Snapshots `--help` for the program and for every subcommand.

use super::compare::{assert_matches_snapshot, transcript};
use crate::support::World;

/// Returns the names in the `Commands:` section of a help text, except for clap's `help`.
fn listed_subcommands(help: &str) -> Vec<&str> {
    let Some((_, section)) = help.split_once("\nCommands:\n") else {
        return Vec::new();
    };
    section
        .lines()
        .map_while(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect()
}

/// Checks the help of `command`, and then that of each subcommand which it lists. A new subcommand
/// therefore fails the test until it has a snapshot. Returns the number of help texts checked.
fn check_help_recursively(world: &World, command: &[&str]) -> usize {
    let help = transcript(world, &world.root, &[command, &["--help"]].concat());
    let snapshot_name = [&["help"], command].concat().join("_");
    assert_matches_snapshot(world, &snapshot_name, &help);

    let mut checked_count = 1;
    for subcommand in listed_subcommands(&help) {
        checked_count += check_help_recursively(world, &[command, &[subcommand]].concat());
    }
    checked_count
}

#[test]
fn the_program_and_every_subcommand_have_their_help() {
    let checked_count = check_help_recursively(&World::new(), &[]);

    assert!(checked_count > 1, "the help lists no subcommand");
}
