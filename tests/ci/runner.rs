//! Runs the steps of the GitHub Action as a runner would.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use serde_json::Value;
use yaml_rust2::{Yaml, YamlLoader};

use crate::support::machine::PROJECT_ROOT;
use crate::support::{World, assert_lacks};

/// How a job that used the action ended.
#[derive(Default)]
pub struct JobResult {
    /// This is the exit status of the step that failed, or else 0.
    pub code: i32,
    /// This is what the last step wrote as its outputs, followed by the job's summary.
    pub outputs: String,
    pub log: String,
    /// These are the steps that use another action, which are not run.
    pub used_actions: Vec<String>,
    /// This maps a name such as `inputs.model` or `steps.cache.outputs.key` to its value.
    pub context: HashMap<String, String>,
}

pub fn read_project_file(path: &str) -> String {
    fs::read_to_string(Path::new(PROJECT_ROOT).join(path)).unwrap()
}

/// Runs the action on `event`. Unless `inputs` say otherwise, the executable under test is its
/// `binary` input. No job builds Patchproof: one that would ends there.
pub fn run_action(world: &World, inputs: &[(&str, &str)], event: &Value) -> JobResult {
    let documents = YamlLoader::load_from_str(&read_project_file("action.yml")).unwrap();
    let action = &documents[0];
    let mut job = JobResult::default();
    for (name, input) in action["inputs"].as_hash().unwrap() {
        job.set_input(name.as_str().unwrap(), input["default"].as_str().unwrap());
    }
    job.set_input("binary", env!("CARGO_BIN_EXE_patchproof"));
    job.set_input("github-token", &world.variables["GITHUB_TOKEN"]);
    for (name, value) in inputs {
        job.set_input(name, value);
    }
    job.context.insert(
        "github.action_repository".into(),
        "makers/patchproof".into(),
    );
    world.write_file("event.json", event.to_string());

    for step in action["runs"]["steps"].as_vec().unwrap() {
        // An expression inside a script would let an issue's text become shell code.
        assert_lacks(step["run"].as_str().unwrap_or_default(), "${{");
        if !job.allows(step["if"].as_str()) {
            continue;
        }
        match step["run"].as_str() {
            None => job.used_actions.push(step["uses"].as_str().unwrap().into()),
            Some(script) if script.contains("action/build") => break,
            // These change a hosted runner, or download from outside.
            Some(script) if script.contains("action/sandbox") || script.contains("mamba") => {}
            Some(script) => job.run_step(world, step, script),
        }
    }
    job
}

impl JobResult {
    fn set_input(&mut self, name: &str, value: &str) {
        self.context.insert(format!("inputs.{name}"), value.into());
    }

    fn value_of(&self, name: &str) -> &str {
        self.context.get(name).map_or("", String::as_str)
    }

    /// Evaluates a step's condition, which joins comparisons with a quoted text by `&&`.
    fn allows(&self, condition: Option<&str>) -> bool {
        let terms = Vec::from_iter(condition.into_iter().flat_map(|text| text.split(" && ")));
        let holds = |term: &&str| match Vec::from_iter(term.split(' '))[..] {
            ["!cancelled()"] => true,
            [name, "==", text] => self.value_of(name) == text.trim_matches('\''),
            [name, "!=", text] => self.value_of(name) != text.trim_matches('\''),
            _ => panic!("cannot evaluate {term}"),
        };
        (self.code == 0 || terms.contains(&"!cancelled()")) && terms.iter().all(holds)
    }

    fn run_step(&mut self, world: &World, step: &Yaml, script: &str) {
        let outputs_file = world.write_file("outputs", "");
        let summary_file = world.write_file("summary", "");
        let mut command = world.program("bash");
        command
            .args(["-eo", "pipefail", "-c", script])
            .env_remove("GITHUB_TOKEN")
            .env("GITHUB_ACTION_PATH", PROJECT_ROOT)
            .env("GITHUB_REPOSITORY", "octo/calc")
            .env("RUNNER_TEMP", &world.variables["TMPDIR"])
            .env("GITHUB_EVENT_PATH", world.root.join("event.json"))
            .env("GITHUB_OUTPUT", &outputs_file)
            .env("GITHUB_STEP_SUMMARY", &summary_file);
        for (name, expression) in step["env"].as_hash().into_iter().flatten() {
            let expression = expression.as_str().unwrap();
            let value = self.value_of(expression.trim_matches(['$', '{', '}', ' ']));
            command.env(name.as_str().unwrap(), value);
        }

        let ran = world.check_output(command.output().unwrap());
        self.code = ran.exit_code;
        self.log += &(ran.stdout + &ran.stderr);
        let outputs = fs::read_to_string(outputs_file).unwrap();
        let id = step["id"].as_str().unwrap_or_default();
        for (name, value) in outputs.lines().filter_map(|line| line.split_once('=')) {
            self.context
                .insert(format!("steps.{id}.outputs.{name}"), value.into());
        }
        self.outputs = outputs + &fs::read_to_string(summary_file).unwrap();
    }
}
