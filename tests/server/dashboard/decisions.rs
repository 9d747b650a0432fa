//! Tests approvals and cancellations that come at awkward moments.

use super::{run_scenario, wait_for_browser};
use crate::support::World;
use crate::support::script::good_fix;
use crate::support::serve::ServeProcess;

/// Makes a world whose GitHub opens the pull request only when the scenario lets it.
fn world_with_a_slow_github() -> World {
    let world = World::new();
    world.model.set_script(good_fix());
    let opening_marker = world.root.join("opening");
    let wait = wait_for_browser(&world, "may-answer");
    world.github.state().before_opening_pull = Some(Box::new(move || {
        std::fs::write(opening_marker, "").unwrap();
        wait();
    }));
    world
}

#[track_caller]
fn assert_is_listed_with_its_pull_request(world: &World, server: &ServeProcess) {
    let run = &server.list_runs("")[0];
    assert_eq!(run["agent_status"], "pr_created");
    assert_eq!(run["pr_url"], world.github.only_pull()["html_url"]);
}

#[test]
fn a_second_click_on_approve_cancels_nothing() {
    let world = world_with_a_slow_github();
    let server = ServeProcess::start(&world, &[]);

    if run_scenario(&world, &server, "doubleClick").is_some() {
        assert_is_listed_with_its_pull_request(&world, &server);
    }
}

#[test]
fn a_run_that_is_cancelled_too_late_shows_its_pull_request() {
    let world = world_with_a_slow_github();
    let server = ServeProcess::start(&world, &[]);

    if run_scenario(&world, &server, "lateCancel").is_some() {
        assert_is_listed_with_its_pull_request(&world, &server);
    }
}

#[track_caller]
fn assert_publishes_nothing(scenario: &str) {
    let world = World::new();
    world.model.set_script(good_fix());
    let server = ServeProcess::start(&world, &[]);

    if run_scenario(&world, &server, scenario).is_some() {
        assert_eq!(world.model.requests().len(), good_fix().len());
        assert_eq!(world.github.branches(), ["trunk"]);
    }
}

#[test]
fn a_patch_that_has_been_edited_is_not_published() {
    assert_publishes_nothing("changedFiles");
}

#[test]
fn a_run_whose_files_are_gone_is_not_started_again_by_an_approval() {
    assert_publishes_nothing("removedFiles");
}

#[test]
fn a_refusal_is_worded_for_the_person_at_the_page() {
    let world = World::new();
    world.model.set_script(good_fix());
    world.write_file(
        "patchproof-home/config.toml",
        "server.repositories = ['octo/*']",
    );
    let server = ServeProcess::start(&world, &[]);

    if run_scenario(&world, &server, "refusals").is_some() {
        assert_is_listed_with_its_pull_request(&world, &server);
    }
}
