//! Tests searching, filtering and paging the list of runs.

use serde_json::json;

use super::run_scenario;
use crate::support::World;
use crate::support::machine::wait_until;
use crate::support::script::decline;
use crate::support::serve::ServeProcess;

const RUN_COUNT: usize = 30;

/// Starts a server that lists declined runs on the issues from 100 up. One run is real, and the
/// others are copies of its journal.
fn start_server_with_runs(world: &World) -> ServeProcess {
    world.github.state().issue["title"] = json!("Überlauf in add()");
    let ran = world.run_issue(vec![decline("It is meant so.")], &[]);
    let folder = world.root.join("patchproof-home/runs").join(ran.run_id());
    let journal = std::fs::read_to_string(folder.join("journal.jsonl")).unwrap();
    std::fs::remove_dir_all(folder).unwrap();
    for number in 100..100 + RUN_COUNT {
        let copy = journal.replace(r#""number":42"#, &format!(r#""number":{number}"#));
        let path = format!("patchproof-home/runs/20260101-000000-abc{number}/journal.jsonl");
        world.write_file(&path, copy);
    }

    let server = ServeProcess::start(world, &[]);
    wait_until("all are listed", || server.list_runs("").len() == RUN_COUNT);
    server
}

#[test]
fn the_address_keeps_the_search_the_filter_and_the_page() {
    let world = World::new();
    let server = start_server_with_runs(&world);

    if run_scenario(&world, &server, "backToTheList").is_some() {
        assert_eq!(server.list_runs("q=calc&verdict=declined").len(), RUN_COUNT);
    }
}

#[test]
fn a_run_is_found_by_its_issue_its_id_or_a_word_in_any_letter_case() {
    let world = World::new();
    let server = start_server_with_runs(&world);

    if run_scenario(&world, &server, "search").is_some() {
        assert_eq!(server.list_runs("q=calc%23107")[0]["issue"], 107);
    }
}
