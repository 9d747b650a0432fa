//! Tests the samples in `v2`: WIT 0.2.0, and all that has been added to what users store.

use serde_json::json;

use super::{digest, interface_digest, sample_path, world_with_samples};
use crate::support::machine::files_under;
use crate::support::script::*;
use crate::support::serve::ServeProcess;
use crate::support::{assert_has, assert_lacks};
use crate::verify::{verify, write_fix_and_test, write_refactoring};

const WORKFLOW: &str = "
on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    env: {FROM_WORKFLOW: given}
    steps:
      - run: flake8 .
      - run: python -m unittest
";

#[test]
fn the_samples_are_as_they_were_released() {
    let contents = files_under(&sample_path("v2")).into_values();

    assert_eq!(digest(contents), "00e663bb8e4503f8");
}

#[test]
fn the_plugin_interface_has_changed_only_in_its_comments() {
    assert_eq!(
        interface_digest("wit/0.2.0"),
        "6e0d4c5a8911621e",
        "patchproof:skill@0.2.0 is frozen, so give the change a new version"
    );
}

/// The user's skills take the place of the built-in ones of the same names.
#[test]
fn a_component_of_each_wit_world_takes_part_in_a_verdict() {
    let world = world_with_samples("v2/skills-home", "patchproof-home");
    for name in ["unittest", "workflows"] {
        assert_eq!(world.run(&["skills", "grant", name, "--yes"]).exit_code, 0);
    }
    let needs_workflow = (
        "test_variable",
        "self.assertIn('FROM_WORKFLOW', os.environ)",
    );
    world.write_file(
        "clone/tests/test_variable.py",
        test_module(&[needs_workflow]),
    );
    world.write_file("clone/.github/workflows/ci.yml", WORKFLOW);
    world.write_file("clone/requirements.txt", "# One comment.\n");
    world.commit();
    write_fix_and_test(&world);
    // Only `read-manifests` can tell that this edit installs nothing new.
    world.write_file("clone/requirements.txt", "# Another comment.\n");

    let ran = verify(&world, &["--mutants"]);

    ran.assert_status("verified", 0);
    let evidence = &ran.json["evidence"];
    assert_eq!(evidence["after"]["passed"], 3, "{}", ran.stderr);
    // The check is named whether or not its tool is installed.
    assert_has(
        &format!("{}{}", evidence["checks"], evidence["check_notes"]),
        "flake8",
    );
    assert_eq!(evidence["mutants"][0]["killed"], true);

    let listing = world.run(&["skills", "list"]).json;
    let skills = listing["skills"].as_array().unwrap().iter();
    let user_skills = skills.filter(|skill| skill["scope"] == "user");
    let names = Vec::from_iter(user_skills.map(|skill| &skill["name"]));
    assert_eq!(
        json!(names),
        json!(["python-context", "unittest", "workflows"])
    );
}

/// The older run has a challenge, and waits for approval. The newer one got a new budget on the
/// server, was resumed from the command line, and has reached its limit of turns again.
#[test]
fn a_server_publishes_one_stored_run_and_resumes_another() {
    let world = world_with_samples("v2/server-home", "patchproof-home");
    let server = ServeProcess::start(&world, &[]);
    let runs = server.list_runs("");
    let stopped_id = runs[0]["run_id"].as_str().unwrap();
    let waiting_id = runs[1]["run_id"].as_str().unwrap();

    let evidence = &server.get_run(waiting_id)["evidence"];
    assert_eq!(evidence["challenge"][0]["status"], "passed");
    assert_eq!(evidence["checks"][0]["name"], "lint");
    assert_eq!(server.post_action(waiting_id, "approve").status, 200);
    server.assert_opens_pull_request(waiting_id);
    assert_has(
        world.github.only_pull()["body"].as_str().unwrap(),
        "A mutant survives",
    );

    world.model.set_script([finish_step(), approve()]);
    let resumption = server.post(
        &format!("/run/{stopped_id}/resume"),
        json!({"max_turns": 9}),
    );
    assert_eq!(resumption.status, 200);
    let resumed_run = server.wait_for_state(stopped_id, "awaiting_approval");
    assert_eq!(resumed_run["evidence"]["fixed"][0]["id"], REGRESSION_TEST);
}

#[test]
fn the_settings_files_are_read_without_a_warning() {
    let world = world_with_samples("v2/settings", ".");
    let sample_settings = world.root.join("own/config.toml");
    std::fs::rename(
        sample_settings,
        world.root.join("patchproof-home/config.toml"),
    )
    .unwrap();
    world.commit();
    write_refactoring(&world);

    let ran = verify(&world, &[]);

    ran.assert_status("unverified", 0);
    assert_lacks(&ran.stderr, "warning");
    assert_eq!(ran.json["evidence"]["after"]["passed"], 3);
    assert_eq!(ran.json["evidence"]["checks"][0]["name"], "lint");
    verify(&world, &["--labels=bug"]).assert_status("unverified", 3);
}

#[cfg(feature = "fleet")]
#[test]
fn the_tables_of_vectors_open_with_their_rows() {
    use crate::semantic::fake_embedder::FakeEmbedder;
    use crate::semantic::project::{assert_finds_payments, shop};
    use crate::support::fleet::{Daemon, run_sql};

    let mut world = shop(&[]);
    let Some(_postgres) = Daemon::pgvector(&mut world) else {
        return;
    };
    run_sql(
        &world,
        &format!("\\i {}", sample_path("v2/postgres/vectors.sql").display()),
    );
    // Vectors that have gone unused for long are deleted.
    run_sql(&world, "UPDATE patchproof_vectors SET used = current_date");
    let url = world.variables["DATABASE_URL"].clone();
    world.set_variable("POSTGRES_VEC_URL", &url);
    let embedder = FakeEmbedder::start(&mut world);

    assert_lacks(&assert_finds_payments(&world).stderr, "warning");
    assert_eq!(embedder.take_passages().len(), 0);
}
