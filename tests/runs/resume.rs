//! Tests `runs resume`, which goes on with a run that was stopped.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use serde_json::json;

use super::unfinished::{kill, list_runs, start_waiting_run};
use crate::support::machine::{git, is_sleeping, unique_duration, wait_until};
use crate::support::script::*;
use crate::support::{World, assert_has};

/// The path of a file in the folder of the latest run.
fn run_file(world: &World, name: &str) -> PathBuf {
    let runs = list_runs(world);
    let id = runs[0]["run_id"].as_str().unwrap();
    world.root.join("patchproof-home/runs").join(id).join(name)
}

#[test]
fn a_killed_run_resumes_from_its_base_without_the_cache_and_with_a_torn_journal() {
    let world = World::new().with_provider("ANTHROPIC");
    let child = start_waiting_run(&world);

    // A run cannot be resumed while it is still running.
    assert_eq!(list_runs(&world)[0]["status"], "running");
    let too_early = world.run(&["runs", "resume"]);
    too_early.assert_status("error", 2);
    assert_has(&too_early.reason_and_hint(), "is going on now");

    kill(child);
    let entry = &list_runs(&world)[0];
    assert_eq!(entry["status"], "interrupted");
    assert_eq!(entry["title"], "add() subtracts!");

    // The journal ends in half a line, the cache is gone, and the base branch has moved on.
    let journal_path = run_file(&world, "journal.jsonl");
    let mut journal_file = fs::File::options().append(true).open(journal_path).unwrap();
    journal_file.write_all(b"{\"at\": \"20").unwrap();
    drop(journal_file);
    fs::remove_dir_all(world.root.join("patchproof-home/cache/repositories")).unwrap();
    let original_base = world.git(&["rev-parse", "HEAD"]);
    world.write_file("clone/later.txt", "");
    world.commit_and_push();
    world.model.set_script([finish_step(), approve()]);

    let resumed = world.run(&["runs", "resume"]);

    resumed.assert_status("verified", 0);
    assert_eq!(resumed.json["usage"]["input_tokens"], 4000);
    assert_has(&world.model.prompt(0), "has been resumed");
    let branch = resumed.json["branch"].as_str().unwrap();
    let parent = git(&world.github.remote, &["rev-parse", &format!("{branch}^")]);
    assert_eq!(parent, original_base);
    let journal = resumed.journal(&world);
    let replies = journal.iter().filter(|event| event["event"] == "replied");
    assert_eq!(replies.count(), 4);

    // Resuming a finished run only repeats its result.
    let request_count = world.github.state().requests.len();
    let repeated = world.run(&["runs", "resume", resumed.run_id()]);
    assert_eq!(repeated.json, resumed.json);
    assert_eq!(world.github.state().requests.len(), request_count);
}

#[test]
fn a_call_without_a_result_is_made_again_on_the_tree_before_it() {
    let world = World::new();
    world.write_file("clone/notes.txt", "");
    world.commit();
    let duration = unique_duration();
    let append_and_hang = shell(&format!("echo once >> notes.txt; sleep {duration}"));
    let script = vec![plan(&["a"]), Answer::Calls(vec![fix(), append_and_hang])];
    let child = world.local_command(script).spawn().unwrap();
    wait_until("the command runs", || is_sleeping(&duration));
    kill(child);
    world.model.set_script([decline("Enough.")]);

    // The short time limit ends the command when it hangs for the second time.
    let mut resume = world.command(&["runs", "resume", "--json"]);
    let ran = world.check_output(resume.env("SANDBOX_TIMEOUT", "8").output().unwrap());

    ran.assert_status("declined", 1);
    assert_eq!(ran.read_output_file("patch").matches("+once").count(), 1);
    assert_eq!(world.model.tool_results().len(), 3);
}

#[test]
fn another_model_takes_over_from_a_summary() {
    let world = World::new().with_provider("ANTHROPIC");
    kill(start_waiting_run(&world));
    let world = world.with_provider("OPENAI");
    world.model.set_script([finish_step(), approve()]);

    let ran = world.run(&["runs", "resume", "--model", "openai/gpt-6-luna"]);

    ran.assert_status("verified", 0);
    assert_has(&world.model.prompt(0), "+    return a + b");
}

#[test]
fn a_run_is_not_resumed_if_its_issue_its_server_or_its_checkpoint_has_changed() {
    let mut world = World::new();
    kill(start_waiting_run(&world));
    world.model.set_script([]);

    world.github.state().issue["state"] = json!("closed");
    let ran = world.run(&["runs", "resume"]);
    ran.assert_status("declined", 1);
    assert_has(&ran.reason_and_hint(), "is closed");

    world.set_variable("GITHUB_SERVER_URL", "http://127.0.0.1:1");
    let ran = world.run(&["runs", "resume"]);
    ran.assert_status("error", 2);
    assert_has(&ran.reason_and_hint(), "the settings now name");

    let checkpoint = run_file(&world, "checkpoint.json");
    fs::write(&checkpoint, "{\"version\": 2}").unwrap();
    let ran = world.run(&["runs", "resume"]);
    ran.assert_status("error", 2);
    assert_has(&ran.reason_and_hint(), "Upgrade Patchproof");

    fs::write(&checkpoint, "{\"vers").unwrap();
    let ran = world.run(&["runs", "resume"]);
    ran.assert_status("error", 4);
    assert_has(&ran.reason_and_hint(), "is damaged");

    let ran = world.run(&["runs", "show", "../nothing"]);
    ran.assert_status("error", 2);
    assert_has(&ran.reason_and_hint(), "there is no run");
}
