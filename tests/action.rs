//! The GitHub Action: its steps as a runner would take them, against the fakes.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use yaml_rust2::YamlLoader;

use crate::support::machine::{PROJECT, fetched, output};
use crate::support::script::*;
use crate::support::served::labelled;
use crate::support::{World, assert_has, assert_lacks};

/// With the executable under test as `binary`. Gives the exit status, then the outputs and the summary.
fn run_action(world: &World, inputs: &[(&str, &str)], event: &Value) -> (i32, String) {
    let text = std::fs::read_to_string(Path::new(PROJECT).join("action.yml")).unwrap();
    let action = &YamlLoader::load_from_str(&text).unwrap()[0];
    let given = [
        inputs,
        &[
            ("binary", env!("CARGO_BIN_EXE_patchproof")),
            ("github-token", &world.variables["GITHUB_TOKEN"]),
        ],
    ]
    .concat();
    let input = |expression: &str| {
        let name = expression
            .strip_prefix("${{ inputs.")
            .unwrap()
            .strip_suffix(" }}")
            .unwrap();
        given.iter().find(|(own, _)| *own == name).map_or(
            action["inputs"][name]["default"].as_str().unwrap(),
            |(_, value)| value,
        )
    };
    let (written, mut code) = (world.put("written", ""), 0);
    for step in action["runs"]["steps"].as_vec().unwrap() {
        assert_lacks(step["run"].as_str().unwrap_or_default(), "${{");
        if step["if"]
            .as_str()
            .inspect(|condition| assert_eq!(*condition, "inputs.binary == ''"))
            .is_some()
        {
            continue;
        }
        let mut command = Command::new("bash");
        command
            .args(["-eo", "pipefail", "-c", step["run"].as_str().unwrap()])
            .current_dir(&world.root);
        command
            .env_clear()
            .envs(&world.variables)
            .env_remove("GITHUB_TOKEN");
        command.envs([
            ("GITHUB_ACTION_PATH", PROJECT),
            ("GITHUB_REPOSITORY", "octo/calc"),
            ("RUNNER_TEMP", &world.variables["TMPDIR"]),
        ]);
        command.env(
            "GITHUB_EVENT_PATH",
            world.put("event.json", event.to_string()),
        );
        command.envs([
            ("GITHUB_OUTPUT", &written),
            ("GITHUB_STEP_SUMMARY", &written),
        ]);
        let own = step["env"].as_hash().into_iter().flatten();
        code = world
            .finish(
                command
                    .envs(own.map(|(name, value)| {
                        (name.as_str().unwrap(), input(value.as_str().unwrap()))
                    }))
                    .output()
                    .unwrap(),
            )
            .code;
    }
    (code, std::fs::read_to_string(written).unwrap())
}

#[test]
fn a_label_gives_a_pull_request_which_verify_then_confirms() {
    let (world, mut event) = (World::new(), labelled(42));
    event["issue"]["title"] = json!("$(touch ran) `touch ran`\"; touch ran");
    world.model.script(good_fix());
    let (code, written) = run_action(&world, &[("model", "local/named")], &event);
    assert_eq!(code, 0);
    assert_has(
        &written,
        "status=verified\npr-url=https://github.example/octo/calc/pull/43\n",
    );
    assert_has(&world.model.prompt(0), "$(touch ran)");
    assert!(world.model.requests()[0]["model"] == "named" && !world.root.join("ran").exists());

    world.github.state().read_only = true;
    let (code, written) = run_action(
        &world,
        &[("command", "verify")],
        &json!({"pull_request": {"number": 43}}),
    );
    assert!(
        code == 0 && written.starts_with("status=verified") && written.contains("| **fixed** |"),
        "{written}"
    );
}

#[test]
fn a_stranger_or_a_wrong_input_fails_the_job() {
    let (world, mut event) = (World::new(), labelled(42));
    event["sender"]["login"] = json!("reader");
    let (code, written) = run_action(&world, &[], &event);
    assert!(
        code == 1 && written.starts_with("status=declined"),
        "{written}"
    );
    for inputs in [[("command", "skills")], [("number", "42; true")]] {
        assert_eq!(run_action(&world, &inputs, &event), (2, String::new()));
    }
}

#[test]
fn actionlint_accepts_the_workflows_with_the_action() {
    let (world, Some(actionlint)) = (World::new(), fetched("actionlint/bin/actionlint")) else {
        return;
    };
    let read = |path: &str| std::fs::read_to_string(Path::new(PROJECT).join(path)).unwrap();
    world.put("clone/action.yml", read("action.yml"));
    for name in ["label-to-pr.yml", "verify.yml"] {
        let workflow =
            read(&format!("examples/workflows/{name}")).replace("OWNER/patchproof@COMMIT", "./");
        world.put(&format!("clone/.github/workflows/{name}"), workflow);
    }
    world.put(
        "clone/.github/workflows/release.yml",
        read(".github/workflows/release.yml"),
    );
    assert_eq!(
        output(Command::new(actionlint).current_dir(&world.clone)),
        ""
    );
}
