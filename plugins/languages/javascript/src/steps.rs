//! Lists the steps of a package's script.
//!
//! A script is a chain of commands, as in `npm run build && mocha`, and a command may run other
//! scripts. A *step* is a command that runs no other script of the package.

use patchproof_sdk::npm::{self, Package};
use patchproof_sdk::path;

use crate::names::{TEST_WORDS, has_word};
use crate::script_calls::{Call, calls};
use crate::shell;
use crate::step::Step;
use crate::step_kind::kind_of;

/// Scripts can run each other many times over, so the search stops at these limits.
const MAX_DEPTH: usize = 8;
const MAX_STEPS: usize = 200;

/// The scripts of one package.
pub struct Scripts {
    pub root: String,
    pub package: Package,
    /// This runs a script when it is followed by the script's name, as `npm run` does.
    pub run_command: String,
}

impl Scripts {
    pub fn read(root: &str) -> Self {
        Self {
            root: root.to_owned(),
            package: Package::read(root),
            run_command: npm::run_script_command(root),
        }
    }

    /// Returns the steps of the script with this name and of its hooks, in their order.
    pub fn steps_of_script(&self, name: &str) -> Vec<Step> {
        let mut steps = Vec::new();
        if self.package.script(name).is_some() {
            self.add_script(name, Step::default(), &mut steps);
        }
        steps
    }

    /// Returns the steps of a shell line, in their order.
    pub fn steps_of_line(&self, line: &str) -> Vec<Step> {
        let mut steps = Vec::new();
        self.add_line(line, Step::default(), 0, &mut steps);
        steps
    }

    /// Returns the commands of the script with this name. A missing script has none.
    pub fn commands_of(&self, name: &str) -> Vec<String> {
        let commands = shell::commands(self.package.script(name).unwrap_or_default());
        commands.into_iter().map(str::to_owned).collect()
    }

    /// Returns those commands for a shell that goes on afterwards. They end in the package's folder,
    /// since a script's `cd` does not reach the next script.
    pub fn commands_and_way_back(&self, name: &str) -> Vec<String> {
        let mut commands = self.commands_of(name);
        let mut folder = None;
        for target in commands.iter().filter_map(|line| shell::cd_target(line)) {
            folder = self.folder_after(folder.as_deref(), target);
        }
        commands.extend(folder.map(|folder| shell::cd_command(&folder, &self.root)));
        commands
    }

    /// `context` has what every step of the script inherits from the commands that lead there.
    fn add_script(&self, name: &str, mut context: Step, steps: &mut Vec<Step>) {
        if context.script_names.iter().any(|outer| outer == name) {
            return;
        }
        for part in [format!("pre{name}"), name.into(), format!("post{name}")] {
            let Some(line) = self.package.script(&part) else {
                continue;
            };
            let mut inner_context = context.clone();
            if part != name {
                inner_context.passed_arguments.clear();
            }
            inner_context.script_names.push(part.clone());
            let depth = inner_context.script_names.len();
            self.add_line(line, inner_context, depth, steps);
            let commands = self.commands_and_way_back(&part);
            context.earlier_commands.extend(commands);
        }
    }

    fn add_line(&self, line: &str, mut context: Step, depth: usize, steps: &mut Vec<Step>) {
        let mut passed_arguments = std::mem::take(&mut context.passed_arguments);
        let commands = shell::commands(line);
        for (index, command) in commands.iter().enumerate() {
            if depth > MAX_DEPTH || steps.len() >= MAX_STEPS {
                return;
            }
            let mut step = context.clone();
            step.command = command.to_string();
            // A package manager puts its arguments at the end of the script.
            if index + 1 == commands.len() {
                step.passed_arguments = std::mem::take(&mut passed_arguments);
            }
            self.add_command(step, depth, steps);

            context.earlier_commands.push(command.to_string());
            if let Some(target) = shell::cd_target(command) {
                context.folder = self.folder_after(context.folder.as_deref(), target);
            }
        }
    }

    fn add_command(&self, mut step: Step, depth: usize, steps: &mut Vec<Step>) {
        let whole_command = format!("{} {}", step.command, step.passed_arguments.join(" "));
        let calls = match step.folder {
            // Another folder may have another package's scripts.
            Some(_) => Vec::new(),
            None => calls(&self.package, &whole_command),
        };
        if calls.is_empty() {
            step.kind = kind_of(&self.root, &self.package, &step);
            steps.push(step);
            return;
        }

        let words = shell::words(&whole_command);
        let setters = words[..shell::variables_length(&words)].iter();
        let assignments = setters.filter(|word| shell::is_assignment(word));
        step.variables
            .extend(assignments.map(|word| word.to_string()));

        for call in calls {
            let mut context = step.clone();
            match call {
                Call::Script(name, passed_arguments) => {
                    context.passed_arguments = passed_arguments;
                    self.add_script(&name, context, steps);
                    let command = format!("{} {name}", self.run_command);
                    if name.contains("build") && !has_word(&name, TEST_WORDS) {
                        step.listed_builds.push(command.clone());
                    }
                    step.earlier_commands.push(command);
                }
                Call::Line(line) => self.add_line(&line, context, depth + 1, steps),
            }
        }
    }

    fn folder_after(&self, folder: Option<&str>, target: &str) -> Option<String> {
        let resolved = path::resolve(folder.unwrap_or(&self.root), shell::unquoted(target));
        Some(resolved.unwrap_or_else(|| target.into()))
            .filter(|folder| *folder != self.root && target != "-")
    }
}

/// Makes a repository whose root package has these scripts, beside `other_files`.
#[cfg(test)]
pub fn scripts_with(scripts: &serde_json::Value, other_files: &[(&str, &str)]) -> Scripts {
    let manifest = format!(r#"{{"devDependencies": {{"tape": "5"}}, "scripts": {scripts}}}"#);
    patchproof_sdk::testing::repository(&[&[("package.json", &*manifest)], other_files].concat());
    Scripts::read("")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn steps_come_in_their_order_with_what_they_inherit() {
        let scripts = scripts_with(
            &json!({"pretest": "first", "test": "cross-env A='1 2' npm run unit -- -x && npm test",
                    "unit": "make && mocha", "posttest": "cd lib && npm test && cd .. && last"}),
            &[],
        );

        let steps = scripts.steps_of_script("test");

        let commands: Vec<&str> = steps.iter().map(|step| &*step.command).collect();
        assert_eq!(
            commands,
            [
                "first", "make", "mocha", "cd lib", "npm test", "cd ..", "last"
            ]
        );
        assert!(steps[1].passed_arguments.is_empty());
        assert_eq!(steps[2].passed_arguments, ["-x"]);
        assert_eq!(steps[2].variables, ["A='1 2'"]);
        assert_eq!(steps[2].earlier_commands, ["first", "make"]);
        assert_eq!(steps[4].folder.as_deref(), Some("lib"));
        assert_eq!(steps[6].folder, None);
    }
}
