//! One project of the repository, and which projects and tests a change can affect.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Testbed;
use super::suite::Suite;
use crate::failure::Failure;
use crate::plugin::contract::{Script, Settings, Setup};
use crate::skills::{Grant, ProjectRunner};
use crate::workspace::{Tree, glob_set};

const LARGEST_TEST_FILE: usize = 1 << 20;
const MOST_RELATED: usize = 20;

pub(super) struct Project {
    pub chosen: ProjectRunner,
    /// Names its folders in the private copy.
    pub number: String,
    pub environment: PathBuf,
    pub settings: Settings,
    pub setup: Setup,
    /// Why set-up failed. That matters only if the patch affects this project.
    pub unavailable: Option<Failure>,
    /// The whole suite on the base, which does not change during a run.
    pub baseline: Option<Suite>,
}

impl Project {
    pub fn new(chosen: ProjectRunner, number: usize, bench: &Testbed) -> Self {
        let (wishes, number) = (chosen.wishes.clone(), number.to_string());
        let settings = Settings {
            arguments: wishes.test_args,
            command: wishes.test,
            report: wishes.report,
            own_install: wishes.setup.is_some(),
            existing_environment: bench.options.environment.is_some(),
            package_manager: wishes.package_manager,
            requirements_file: wishes.requirements_file,
            as_of: None,
        };
        let (script, none) = (
            Script {
                helpers: Vec::new(),
                commands: Vec::new(),
            },
            Vec::new,
        );
        let setup = Setup {
            script,
            install: vec![],
            datable: false,
            inputs: none(),
            stale: none(),
            path: none(),
            variables: vec![],
            offline_variables: vec![],
        };
        let environment = bench
            .options
            .environment
            .clone()
            .unwrap_or_else(|| bench.copy.environment().join(&number));
        Self {
            chosen,
            number,
            environment,
            settings,
            setup,
            unavailable: None,
            baseline: None,
        }
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.chosen.project.root)
    }

    /// Whether `path` is one of this project's source files.
    pub fn speaks_for(&self, path: &Path) -> bool {
        self.holds(path) && self.chosen.skill.sources().is_match(path)
    }

    /// The skill's `grant`, with what set-up installs and what the settings add.
    pub fn grant(&self, mut grant: Grant) -> Grant {
        grant.readable.push(self.environment.clone());
        grant
            .path
            .splice(..0, self.setup.path.iter().map(PathBuf::from));
        grant.variables.extend(
            self.setup
                .variables
                .iter()
                .cloned()
                .chain(self.chosen.wishes.env.clone()),
        );
        grant
    }

    /// The test files that `changed` includes, then those named after a changed file, then its
    /// neighbours, then those that mention it.
    pub fn related_tests(&self, tree: &Tree, changed: &[PathBuf]) -> Vec<String> {
        let (tests, own) = (self.chosen.skill.tests(), || {
            changed.iter().filter(|path| self.holds(path))
        });
        let stems: Vec<_> = own()
            .filter_map(|path| path.file_prefix()?.to_str())
            .filter(|stem| stem.len() > 2)
            .collect();
        let names = |text: &str| stems.iter().any(|stem| text.contains(stem));
        let closeness = |file: &str| match Path::new(file) {
            path if changed.iter().any(|other| other == path) => Some(0),
            path if names(&path.file_name()?.to_string_lossy()) => Some(1),
            path if own()
                .any(|other| other.parent() == path.parent() && !tests.is_match(other)) =>
            {
                Some(2)
            }
            path => names(&String::from_utf8_lossy(
                &tree.read(path, LARGEST_TEST_FILE)?,
            ))
            .then_some(3),
        };
        let files = tree
            .paths()
            .filter(|file| self.holds(Path::new(file)) && tests.is_match(file));
        let ranked: BTreeSet<_> = files
            .filter_map(|file| Some((closeness(file)?, file)))
            .collect();
        let kept = ranked
            .into_iter()
            .enumerate()
            .take_while(|(count, (rank, _))| *rank == 0 || *count < MOST_RELATED);
        kept.map(|(_, (_, file))| file.to_owned()).collect()
    }
}

impl Testbed {
    /// The positions of the projects whose tests a change to `changed` can affect.
    pub(super) fn affected(&self, changed: &[PathBuf]) -> BTreeSet<usize> {
        let those = |test: &dyn Fn(&Project) -> bool| {
            (0..self.projects.len())
                .filter(|at| test(&self.projects[*at]))
                .collect::<Vec<_>>()
        };
        let uses = |project: &Project, path: &Path| {
            project
                .chosen
                .project
                .uses
                .iter()
                .any(|folder| path.starts_with(folder))
        };
        let mut affected = BTreeSet::new();
        for path in changed {
            // A file that is nobody's source may be anybody's data.
            let claims = [
                those(&|project| project.speaks_for(path)),
                those(&|project| project.holds(path)),
                those(&|_| true),
            ];
            affected.extend(
                claims
                    .into_iter()
                    .find(|claims| !claims.is_empty())
                    .unwrap_or_default(),
            );
            affected.extend(those(&|project| {
                uses(project, path) || glob_set(&project.setup.inputs).is_match(path)
            }));
        }
        for _ in 0..self.projects.len() {
            let roots: Vec<_> = affected
                .iter()
                .map(|at| Path::new(&self.projects[*at].chosen.project.root))
                .collect();
            affected.extend(those(&|project| {
                roots.iter().any(|root| uses(project, root))
            }));
        }
        affected
    }

    /// The files that set-up reads in each project's own folder.
    pub fn manifests(&self) -> Vec<String> {
        let mut manifests = Vec::new();
        for project in &self.projects {
            let (inputs, root) = (
                glob_set(&project.setup.inputs),
                Path::new(&project.chosen.project.root),
            );
            let own = self
                .base
                .paths()
                .filter(|path| Path::new(path).parent() == Some(root) && inputs.is_match(path));
            manifests.extend(
                own.filter(|path| !path.contains("lock") && !path.ends_with(".sum"))
                    .map(String::from),
            );
        }
        manifests
    }

    pub fn runners(&self) -> impl Iterator<Item = &ProjectRunner> {
        self.projects.iter().map(|project| &project.chosen)
    }
}
