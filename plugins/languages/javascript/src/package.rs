//! Reads package.json, and finds the packages that a framework tests.

use patchproof_sdk::runner::{Confidence, Project};
use patchproof_sdk::{path, repo};
use serde_json::Value;

/// Scripts that run the unit tests, likeliest first. Any other with `test` in its name follows.
const TEST_SCRIPTS: [&str; 6] = [
    "test",
    "test:unit",
    "test-unit",
    "unit-test",
    "unit",
    "test:node",
];
const SCRIPT_RUNNERS: [&str; 6] = ["npm", "yarn", "pnpm", "run-s", "run-p", "npm-run-all"];
const MOST_NESTED: usize = 3;

pub struct Framework {
    pub package: &'static str,
    /// How a script starts it, the usual way first.
    pub commands: &'static [&'static str],
    /// A glob for its settings files.
    pub settings: &'static str,
}

pub struct Package(pub Value);

/// A script, cut at the step that starts the framework.
pub struct Start<'a> {
    pub script: &'a str,
    pub earlier_steps: Vec<&'a str>,
    pub step: &'a str,
}

impl Package {
    pub fn read(folder: &str) -> Self {
        let text = repo::text(folder, "package.json").unwrap_or_default();
        Self(serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default())
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        self.0["scripts"][name].as_str()
    }

    fn depends_on(&self, name: &str) -> bool {
        ["dependencies", "devDependencies", "peerDependencies"]
            .iter()
            .any(|kind| !self.0[kind][name].is_null())
    }

    pub fn start(&self, framework: &Framework) -> Option<Start<'_>> {
        let others = self.0["scripts"].as_object()?.keys().map(String::as_str);
        let others = others.filter(|name| name.contains("test") && may_be_unit_tests(name));
        TEST_SCRIPTS
            .into_iter()
            .chain(others)
            .find_map(|script| self.start_in(script, framework, MOST_NESTED))
    }

    /// A step of `script` itself, or else of the scripts that it runs, in their order.
    fn start_in<'a>(
        &'a self,
        script: &'a str,
        framework: &Framework,
        depth: usize,
    ) -> Option<Start<'a>> {
        let steps: Vec<&str> = self
            .script(script)?
            .split("&&")
            .flat_map(|step| step.split([';', '|']))
            .map(str::trim)
            .collect();
        let called = |step: &'a str| {
            let words = step
                .split_whitespace()
                .skip_while(|word| !SCRIPT_RUNNERS.contains(word))
                .skip(1);
            words.filter(|word| self.script(word).is_some())
        };
        let own = steps
            .iter()
            .position(|step| framework.ends_at(step).is_some() && called(step).next().is_none());
        let own = own.map(|at| {
            (
                at,
                Start {
                    script,
                    earlier_steps: Vec::new(),
                    step: steps[at],
                },
            )
        });
        let (position, mut start) = own.or_else(|| {
            let calls = steps
                .iter()
                .enumerate()
                .flat_map(|(at, step)| called(step).map(move |name| (at, name)));
            let mut calls = calls.filter(|(_, name)| may_be_unit_tests(name));
            calls.find_map(|(at, name)| {
                Some((at, self.start_in(name, framework, depth.checked_sub(1)?)?))
            })
        })?;
        start
            .earlier_steps
            .splice(..0, steps[..position].iter().copied());
        Some(start)
    }
}

fn may_be_unit_tests(script: &str) -> bool {
    !["e2e", "watch", "browser", "lint"]
        .iter()
        .any(|word| script.contains(word))
}

impl Framework {
    /// How many words of `step` it takes to start this framework.
    pub fn ends_at(&self, step: &str) -> Option<usize> {
        let words: Vec<&str> = step
            .split_whitespace()
            .map(|word| path::split(word).1.trim_end_matches(".js"))
            .collect();
        self.commands.iter().find_map(|command| {
            let mut position = 0;
            for part in command.split(' ') {
                position += words[position..].iter().position(|word| *word == part)? + 1;
            }
            Some(position)
        })
    }
}

/// A package that starts the framework covers the packages inside it.
pub fn detect(framework: &Framework) -> Vec<Project> {
    let packages: Vec<_> = repo::project_folders("package.json")
        .into_iter()
        .map(|root| (Package::read(&root), root))
        .collect();
    let mut projects: Vec<Project> = Vec::new();
    for (package, root) in &packages {
        let own_tests = !packages
            .iter()
            .any(|(_, other)| other != root && path::relative(root, other).is_some());
        let (confidence, reason) = match package.start(framework) {
            _ if projects
                .iter()
                .any(|outer| path::relative(&outer.root, root).is_some()) =>
            {
                continue;
            }
            Some(Start { script: "test", .. }) => {
                (Confidence::Certain, "its `test` script starts it".into())
            }
            Some(start) => (
                Confidence::Likely,
                format!("its `{}` script starts it", start.script),
            ),
            None if repo::has(root, framework.settings) && own_tests => {
                (Confidence::Likely, "it has a settings file for it".into())
            }
            None if package.depends_on(framework.package) && own_tests => {
                (Confidence::Guess, "it depends on it".into())
            }
            None => continue,
        };
        let siblings = packages.iter().filter(|(other, _)| {
            other.0["name"]
                .as_str()
                .is_some_and(|name| package.depends_on(name))
        });
        let mut project = repo::project(root, "package.json", confidence, &reason);
        project
            .uses
            .extend(siblings.map(|(_, folder)| folder.clone()));
        projects.push(project);
    }
    projects
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_step_that_starts_the_framework_is_found_through_other_scripts() {
        let mocha = Framework {
            package: "mocha",
            commands: &["mocha"],
            settings: "",
        };
        for (test, step) in [
            ("npm run lint && mocha own", Some("mocha own")),
            (
                "npm run lint && npm run e2e && npm run mocha",
                Some("mocha unit"),
            ),
            ("run-s lint mocha", Some("mocha unit")),
            ("npm test", None),
        ] {
            let scripts = serde_json::json!({"test": test, "lint": "standard --env mocha", "e2e": "mocha e2e", "mocha": "mocha unit"});
            let package = Package(serde_json::json!({"scripts": scripts}));
            assert_eq!(
                package.start(&mocha).map(|start| start.step),
                step,
                "{test}"
            );
        }
    }
}
