//! Follows the steps of a job, into local composite actions, and lists what they run.

use patchproof_sdk::{path, repo};

use super::expression::Context;
use super::jobs::{Variant, default_inputs};
use super::value::Value;
use crate::call::{Call, Doubt, REPOSITORY, Variables};
use crate::shell::Shell;

const MAX_ACTION_DEPTH: usize = 4;
const MAX_STEPS: usize = 300;

pub enum Event {
    Call(Call),
    Action(Action),
}

/// A step that uses an action whose steps we cannot read.
pub struct Action {
    /// This is in lower case, as in `actions/setup-python`.
    pub name: String,
    /// This is what follows the `@`.
    pub revision: String,
    pub inputs: Value,
    /// This has the step's variables and its condition. Its only word is the action's name.
    pub call: Call,
}

/// Returns what a job runs, in order, and the variables that it has at its end.
pub fn events(variant: &Variant) -> (Vec<Event>, Variables) {
    let default = |key: &str| {
        let value_in = |table: &Value| table.get("defaults").get("run").get(key).text().to_owned();
        let value = Some(value_in(&variant.job)).filter(|value| !value.is_empty());
        value.unwrap_or_else(|| value_in(&variant.workflow))
    };
    let mut walk = Walk {
        events: Vec::new(),
        added_variables: Variables::new(),
        checkout_folder: String::new(),
        step_count: 0,
    };
    let scope = Scope {
        context: variant.context.clone(),
        default_folder: default("working-directory"),
        doubt: None,
        depth: 0,
    };
    walk.steps(variant.job.get("steps"), &scope);

    let mut variables = scope.context.variables;
    variables.extend(walk.added_variables);
    (walk.events, variables)
}

/// What the steps of one job or one composite action share.
struct Scope {
    context: Context,
    default_folder: String,
    doubt: Option<Doubt>,
    depth: usize,
}

struct Walk {
    events: Vec<Event>,
    /// Earlier steps wrote these to `$GITHUB_ENV`.
    added_variables: Variables,
    /// The job checks the repository out into this folder of its workspace.
    checkout_folder: String,
    step_count: usize,
}

impl Walk {
    fn steps(&mut self, steps: &Value, scope: &Scope) {
        for step in steps.items() {
            self.step_count += 1;
            if self.step_count > MAX_STEPS {
                return;
            }
            let mut context = scope.context.clone();
            context.variables.extend(self.added_variables.clone());
            context.add_variables(step.get("env"));
            let doubt = match context.holds(step.get("if")) {
                Some(false) => continue,
                Some(true) => scope.doubt,
                None => Some(Doubt::Condition),
            };
            let start = Call {
                folder: Some(String::new()),
                variables: context.variables.clone(),
                doubt,
                may_fail: context.resolve(step.get("continue-on-error")) == Value::Bool(true),
                step_name: context.fill_in(step.get("name").text()),
                ..Call::default()
            };
            if *step.get("uses") == Value::Null {
                self.run(step, &context, &scope.default_folder, start);
            } else {
                self.use_action(step, context, scope.depth, start);
            }
        }
    }

    fn run(&mut self, step: &Value, context: &Context, default_folder: &str, mut start: Call) {
        let folder = match step.get("working-directory").text() {
            "" => default_folder,
            folder => folder,
        };
        start.folder = start.resolve(&self.in_repository(&context.fill_in(folder)));

        let shell_name = context.fill_in(step.get("shell").text());
        if ["python", "node", "ruby", "perl"]
            .iter()
            .any(|name| shell_name.starts_with(name))
        {
            start.words = vec![format!("a step with `shell: {shell_name}`")];
            self.events.push(Event::Call(start));
            return;
        }

        let mut script = context.fill_in(step.get("run").text());
        if !self.checkout_folder.is_empty() {
            script = script.replace(&format!("cd {}\n", self.checkout_folder), "\n");
        }
        let mut shell = Shell::new(start);
        shell.set(
            "GITHUB_ACTION_PATH",
            &context.fill_in("${{ github.action_path }}"),
        );
        shell.run(&script);
        self.added_variables.extend(shell.job_variables);
        self.events.extend(shell.calls.into_iter().map(Event::Call));
    }

    /// Turns a path in the job's workspace into one that starts at the repository's root.
    fn in_repository(&self, workspace_path: &str) -> String {
        let relative = workspace_path
            .trim_start_matches(REPOSITORY)
            .trim_start_matches("./");
        match relative
            .trim_start_matches('/')
            .strip_prefix(&self.checkout_folder)
        {
            Some(rest) if !self.checkout_folder.is_empty() => format!("./{rest}"),
            _ => workspace_path.to_owned(),
        }
    }

    fn use_action(&mut self, step: &Value, mut context: Context, depth: usize, mut start: Call) {
        let uses = step.get("uses").text();
        let inputs = context.resolve(step.get("with"));
        if let Some((folder, action)) = self.composite_action(uses)
            && depth < MAX_ACTION_DEPTH
        {
            let defaults = context.resolve(&Value::Map(default_inputs(&action)));
            // An action gets every input as text.
            let all_inputs = defaults.entries().iter().chain(inputs.entries());
            let as_text =
                |(name, value): &(String, Value)| (name.clone(), Value::Text(value.text().into()));
            context.inputs = Value::Map(all_inputs.map(as_text).collect());
            context.action_folder = folder;
            let scope = Scope {
                context,
                default_folder: String::new(),
                doubt: start.doubt,
                depth: depth + 1,
            };
            self.steps(action.get("runs").get("steps"), &scope);
            return;
        }

        let (name, revision) = uses.split_once('@').unwrap_or((uses, ""));
        if name == "actions/checkout" && *inputs.get("repository") == Value::Null {
            self.checkout_folder = start.resolve(inputs.get("path").text()).unwrap_or_default();
        }
        start.words = vec![name.to_owned()];
        self.events.push(Event::Action(Action {
            name: name.to_lowercase(),
            revision: revision.to_owned(),
            inputs,
            call: start,
        }));
    }

    fn composite_action(&self, uses: &str) -> Option<(String, Value)> {
        // `$/` starts at the repository's root, wherever the job has checked it out.
        let folder = match uses.strip_prefix("$/") {
            Some(folder) => path::resolve("", folder)?,
            None => path::resolve("", &self.in_repository(uses.strip_prefix("./")?))?,
        };
        let (_, text) = repo::texts(repo::find(&folder, &["action.{yml,yaml}"])).pop()?;
        let action = Value::parse(&text)?;
        (action.get("runs").get("using").text() == "composite").then_some((folder, action))
    }
}
