//! Reads package.json, and finds the packages that a framework tests.

use patchproof_sdk::runner::{Confidence, Project};
use patchproof_sdk::{path, repo};
use serde_json::Value;

/// Scripts that run the unit tests, likeliest first. Any other with `test` in its name follows.
const TEST_SCRIPTS: [&str; 6] = ["test", "test:unit", "test-unit", "unit-test", "unit", "test:node"];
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
        ["dependencies", "devDependencies", "peerDependencies"].iter().any(|kind| !self.0[kind][name].is_null())
    }

    pub fn start(&self, framework: &Framework) -> Option<Start<'_>> {
        let others = self.0["scripts"].as_object()?.keys().map(String::as_str);
        let others = others.filter(|name| {
            name.contains("test") && !["e2e", "watch", "browser"].iter().any(|word| name.contains(word))
        });
        TEST_SCRIPTS.into_iter().chain(others).find_map(|script| self.start_in(script, framework, MOST_NESTED))
    }

    /// Follows the scripts that `script` runs, in their order.
    fn start_in<'a>(&'a self, script: &'a str, framework: &Framework, depth: usize) -> Option<Start<'a>> {
        let steps: Vec<&str> =
            self.script(script)?.split("&&").flat_map(|step| step.split([';', '|'])).map(str::trim).collect();
        steps.iter().enumerate().find_map(|(position, step)| {
            let mut start = match framework.ends_at(step) {
                Some(_) => Start { script, earlier_steps: Vec::new(), step },
                None => {
                    let mut words = step.split_whitespace().skip_while(|word| !SCRIPT_RUNNERS.contains(word)).skip(1);
                    words.find_map(|word| self.start_in(word, framework, depth.checked_sub(1)?))?
                }
            };
            start.earlier_steps.splice(..0, steps[..position].iter().copied());
            Some(start)
        })
    }
}

impl Framework {
    /// How many words of `step` it takes to start this framework.
    pub fn ends_at(&self, step: &str) -> Option<usize> {
        let words: Vec<&str> =
            step.split_whitespace().map(|word| path::split(word).1.trim_end_matches(".js")).collect();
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
    let packages: Vec<_> =
        repo::project_folders("package.json").into_iter().map(|root| (Package::read(&root), root)).collect();
    let mut projects: Vec<Project> = Vec::new();
    for (package, root) in &packages {
        let own_tests = !packages.iter().any(|(_, other)| other != root && path::relative(root, other).is_some());
        let (confidence, reason) = match package.start(framework) {
            _ if projects.iter().any(|outer| path::relative(&outer.root, root).is_some()) => continue,
            Some(Start { script: "test", .. }) => (Confidence::Certain, "its `test` script starts it".into()),
            Some(start) => (Confidence::Likely, format!("its `{}` script starts it", start.script)),
            None if repo::has(root, framework.settings) && own_tests => {
                (Confidence::Likely, "it has a settings file for it".into())
            }
            None if package.depends_on(framework.package) && own_tests => {
                (Confidence::Guess, "it depends on it".into())
            }
            None => continue,
        };
        let siblings =
            packages.iter().filter(|(other, _)| other.0["name"].as_str().is_some_and(|name| package.depends_on(name)));
        let mut project = repo::project(root, "package.json", confidence, &reason);
        project.uses.extend(siblings.map(|(_, folder)| folder.clone()));
        projects.push(project);
    }
    projects
}
