//! Tests the samples in `v1`: version 1 of the first formats, and WIT 0.1.0.

use super::{digest, interface_digest, sample_path, world_with_samples};
use crate::support::machine::files_under;
use crate::support::script::{REGRESSION_TEST, approve, finish_step, plan};
use crate::support::serve::ServeProcess;
use crate::support::{World, assert_has, assert_lacks};

/// Starts a server on the samples' two runs. It must finish the newer one, which was killed after
/// its edits, and show the older one, which was verified and then rejected.
fn assert_server_takes_up_sample_runs(world: &World) {
    world.model.set_script([finish_step(), approve()]);
    let server = ServeProcess::start(world, &[]);
    let runs = server.list_runs("");
    let killed_id = runs[0]["run_id"].as_str().unwrap();
    let rejected_id = runs[1]["run_id"].as_str().unwrap();

    let resumed_run = server.wait_for_state(killed_id, "done");
    assert_eq!(resumed_run["pr_url"], world.github.only_pull()["html_url"]);

    let rejected_run = server.get_run(rejected_id);
    assert_eq!(rejected_run["evidence"]["fixed"][0]["id"], REGRESSION_TEST);
    assert_has(&server.get_diff(rejected_id), "+    return a + b");
}

#[test]
fn the_samples_are_as_they_were_released() {
    let contents = files_under(&sample_path("v1")).into_values();

    assert_eq!(digest(contents), "f18392f595c4f225");
}

#[test]
fn the_plugin_interface_has_changed_only_in_its_comments() {
    assert_eq!(
        interface_digest("wit"),
        "ead79780dd67ee23",
        "patchproof:skill@0.1.0 is frozen, so give the change a new version"
    );
}

#[test]
fn a_component_of_each_wit_world_works_with_its_pin_and_its_grant() {
    let world = world_with_samples("v1/skills-home", "patchproof-home");

    for name in ["json-tools", "make-context", "shell-runner"] {
        let folder = format!("patchproof-home/skills/{name}");
        world
            .run(&["skills", "check", &folder, "--grant"])
            .assert_status("passed", 0);
    }

    let listing = world.run(&["skills", "list"]).json;
    let skills = listing["skills"].as_array().unwrap();
    let tool = skills
        .iter()
        .find(|skill| skill["name"] == "json-tools")
        .unwrap();
    assert_eq!(tool["pin"]["source"], "octo/kit");
    assert_eq!(tool["modified"], false);
    assert_eq!(tool["granted"], true);
}

#[test]
fn a_server_takes_up_its_queue_journals_and_checkpoints() {
    let world = world_with_samples("v1/server-home", "patchproof-home");

    assert_server_takes_up_sample_runs(&world);

    // The command line reads the older run's journal too.
    let listing = world.run(&["runs", "list"]).json;
    let older_id = listing["runs"][1]["run_id"].as_str().unwrap();
    let older_run = world.run(&["runs", "show", older_id]).json;
    assert_eq!(older_run["status"], "verified");
    assert_eq!(older_run["usage"]["input_tokens"], 4000);
}

#[cfg(feature = "fleet")]
#[test]
fn a_server_takes_up_its_queue_journals_and_checkpoints_from_postgresql() {
    use super::GITHUB_PLACEHOLDER;
    use crate::support::fleet::{Daemon, run_sql};

    let mut world = world_with_samples("v1/postgres", "dump");
    let Some(_postgres) = Daemon::postgres(&mut world) else {
        return;
    };
    // The dump has files in hex, and the placeholder must be replaced inside those too.
    let hex = |text: &str| -> String { text.bytes().map(|byte| format!("{byte:02x}")).collect() };
    let dump = std::fs::read_to_string(world.root.join("dump/database.sql")).unwrap();
    let dump = dump.replace(&hex(GITHUB_PLACEHOLDER), &hex(&world.github.server.url));
    let dump_path = world.write_file("dump/database.sql", dump);
    run_sql(&world, &format!("\\i {}", dump_path.display()));

    assert_server_takes_up_sample_runs(&world);
}

#[test]
fn the_settings_files_are_read_without_a_warning() {
    let mut world = world_with_samples("v1/settings", ".");
    // The samples keep the user's settings in a folder of this name.
    let sample_home = world.root.join("own");
    world.set_variable("PATCHPROOF_HOME", sample_home.to_str().unwrap());
    // The variable would override the model that the sample settings name.
    world.variables.remove("LLM_MODEL");
    world.commit();

    let result = world.dry_run_local(vec![plan(&["a"])]);

    result.assert_status("planned", 0);
    assert_lacks(&result.stderr, "warning");
    assert_eq!(world.model.requests()[0]["model"], "released");
    let prompt = world.model.prompt(0);
    assert_has(&prompt, "by the command `sh check`");
    assert_has(&prompt, "framework: Released");
}

#[test]
fn an_evaluation_reuses_its_stored_results() {
    let world = world_with_samples("v1/evaluation", ".");

    let result = world.run(&["eval", "data.jsonl"]);

    result.assert_status("done", 0);
    assert_eq!(result.json["totals"]["verified_and_resolved"], 1);
    assert_eq!(world.model.requests().len(), 0);
}
