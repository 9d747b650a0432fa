//! Runs the steps of the GitHub Action as a runner would, against the fake services.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use yaml_rust2::{Yaml, YamlLoader};

use crate::support::machine::{PROJECT_ROOT, fetched_tool, stdout_of};
use crate::support::script::*;
use crate::support::serve::label_payload;
use crate::support::{World, assert_has, assert_lacks};

/// How a job that used the action ended.
struct JobResult {
    /// The exit status of the last step.
    code: i32,
    /// What the steps wrote as their outputs and as the job's summary, in the order of writing.
    outputs: String,
}

fn read_project_file(path: &str) -> String {
    std::fs::read_to_string(Path::new(PROJECT_ROOT).join(path)).unwrap()
}

/// Evaluates an expression of the form `${{ inputs.NAME }}`, which is the only form that the
/// action uses. An input that is not among `inputs` has its default value.
fn evaluate<'a>(expression: &str, action: &'a Yaml, inputs: &[(&str, &'a str)]) -> &'a str {
    let name = expression.strip_prefix("${{ inputs.").unwrap();
    let name = name.strip_suffix(" }}").unwrap();
    match inputs.iter().find(|(input, _)| *input == name) {
        Some((_, value)) => value,
        None => action["inputs"][name]["default"].as_str().unwrap(),
    }
}

/// Runs the action on `event`, with the executable under test as its `binary` input.
fn run_action(world: &World, inputs: &[(&str, &str)], event: &Value) -> JobResult {
    let documents = YamlLoader::load_from_str(&read_project_file("action.yml")).unwrap();
    let action = &documents[0];
    let mut inputs = inputs.to_vec();
    inputs.push(("binary", env!("CARGO_BIN_EXE_patchproof")));
    inputs.push(("github-token", &world.variables["GITHUB_TOKEN"]));
    let event_file = world.write_file("event.json", event.to_string());
    let outputs_file = world.write_file("written", "");

    let mut last_code = None;
    for step in action["runs"]["steps"].as_vec().unwrap() {
        // An expression inside a script would let an issue's text become shell code.
        assert_lacks(step["run"].as_str().unwrap_or_default(), "${{");

        // The only conditional steps are those that build the executable, which we supply.
        if let Some(condition) = step["if"].as_str() {
            assert_eq!(condition, "inputs.binary == ''");
            continue;
        }

        let mut command = Command::new("bash");
        command
            .args(["-eo", "pipefail", "-c", step["run"].as_str().unwrap()])
            .current_dir(&world.root)
            .env_clear()
            .envs(&world.variables)
            .env_remove("GITHUB_TOKEN")
            .env("GITHUB_ACTION_PATH", PROJECT_ROOT)
            .env("GITHUB_REPOSITORY", "octo/calc")
            .env("RUNNER_TEMP", &world.variables["TMPDIR"])
            .env("GITHUB_EVENT_PATH", &event_file)
            .env("GITHUB_OUTPUT", &outputs_file)
            .env("GITHUB_STEP_SUMMARY", &outputs_file);
        for (name, expression) in step["env"].as_hash().into_iter().flatten() {
            let value = evaluate(expression.as_str().unwrap(), action, &inputs);
            command.env(name.as_str().unwrap(), value);
        }
        last_code = Some(world.check_output(command.output().unwrap()).exit_code);
    }

    JobResult {
        code: last_code.expect("the action has a step that always runs"),
        outputs: std::fs::read_to_string(outputs_file).unwrap(),
    }
}

#[test]
fn a_label_gives_a_pull_request_which_verify_then_confirms() {
    let world = World::new();
    let mut event = label_payload(42);
    // If any step let a shell expand the title, it would create the file `ran`.
    event["issue"]["title"] = json!("$(touch ran) `touch ran`\"; touch ran");
    world.model.set_script(good_fix());

    let job = run_action(&world, &[("model", "local/named")], &event);

    assert_eq!(job.code, 0);
    assert_has(
        &job.outputs,
        "status=verified\npr-url=https://github.example/octo/calc/pull/43\n",
    );
    assert_has(&world.model.prompt(0), "$(touch ran)");
    assert_eq!(world.model.requests()[0]["model"], "named");
    assert!(!world.root.join("ran").exists());

    // Verifying needs no right to push.
    world.github.state().read_only = true;
    let event = json!({"pull_request": {"number": 43}});

    let job = run_action(&world, &[("command", "verify")], &event);

    assert_eq!(job.code, 0, "{}", job.outputs);
    assert!(
        job.outputs.starts_with("status=verified"),
        "{}",
        job.outputs
    );
    assert_has(&job.outputs, "| **fixed** |");
}

#[test]
fn a_label_from_someone_who_cannot_write_or_a_wrong_input_fails_the_job() {
    let world = World::new();
    let mut event = label_payload(42);
    event["sender"]["login"] = json!("reader");

    let job = run_action(&world, &[], &event);

    assert_eq!(job.code, 1, "{}", job.outputs);
    assert!(
        job.outputs.starts_with("status=declined"),
        "{}",
        job.outputs
    );

    for wrong_input in [("command", "skills"), ("number", "42; true")] {
        let job = run_action(&world, &[wrong_input], &event);

        assert_eq!(job.code, 2, "{wrong_input:?}");
        assert_eq!(job.outputs, "", "{wrong_input:?}");
    }
}

#[test]
fn actionlint_accepts_the_action_and_the_workflows() {
    let Some(actionlint) = fetched_tool("actionlint/bin/actionlint") else {
        return;
    };
    let world = World::new();
    world.write_file("clone/action.yml", read_project_file("action.yml"));
    for name in ["label-to-pr.yml", "verify.yml"] {
        // Pointing at the local action lets actionlint check the inputs that the example passes.
        let workflow = read_project_file(&format!("examples/workflows/{name}"))
            .replace("OWNER/patchproof@COMMIT", "./");
        world.write_file(&format!("clone/.github/workflows/{name}"), workflow);
    }
    let release = read_project_file(".github/workflows/release.yml");
    world.write_file("clone/.github/workflows/release.yml", release);

    let findings = stdout_of(Command::new(actionlint).current_dir(&world.clone));

    assert_eq!(findings, "");
}
