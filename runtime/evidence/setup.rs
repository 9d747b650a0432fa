//! Installs the projects' dependencies on the base commit, once for each set of manifests.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::bench::{Project, Stage, places};
use super::{Bench, Progress};
use crate::failure::Kind;
use crate::sandbox::Sandbox;
use crate::secret::without_url_credentials;
use crate::skills::{Chosen, Host};
use crate::workspace::{PrivateCopy, Scratch, Tree, empty_folder, glob_set};
use crate::{digest, store, text};

impl Bench {
    pub fn new(copy: PrivateCopy, base: Tree, sandbox: Sandbox, host: Host, timeout: Duration) -> Self {
        Self { copy, base, sandbox, host, projects: Vec::new(), timeout }
    }

    /// Leaves the base in the copy, with every project ready to test.
    pub fn set_up(&mut self, runners: Vec<Chosen>, progress: &dyn Fn(Progress)) -> Result<()> {
        let scratch = Scratch::new()?;
        let mut key = Vec::new();
        for (number, chosen) in runners.into_iter().enumerate() {
            let environment = self.copy.environment().join(number.to_string());
            let places = places(&self.copy, &environment, &self.copy.setup_cache(), &scratch.exchange());
            let setup = chosen.runner.prepare(&self.base, &chosen.project, &places)?;
            let project = Project { chosen, environment, setup, baseline: None };
            key.push(self.fingerprint(&project).replace(&places.exchange, ""));
            self.projects.push(project);
        }
        let key = digest::of(key);
        if !self.copy.is_set_up(&key) {
            self.copy.begin_setup(&self.base)?;
            for project in &self.projects {
                progress(Progress::SettingUp { project: project.label() });
                self.install(project, &scratch)?;
            }
            let stale: Vec<_> = self.projects.iter().flat_map(|project| &project.setup.stale).collect();
            self.copy.finish_setup(&self.base, &glob_set(&stale), &key).context("cannot keep set-up's output")?;
        }
        self.copy.switch(&self.base)
    }

    /// All that decides what a project's set-up makes.
    fn fingerprint(&self, project: &Project) -> String {
        let inputs = glob_set(&project.setup.inputs);
        let files: Vec<_> = self.base.files().iter().filter(|(path, _)| inputs.is_match(path)).collect();
        let grant = project.chosen.skill.grant(&self.host);
        // What an unconfined set-up made may depend on anything on this machine.
        let unconfined = self.sandbox.name() == "none";
        format!("{:?}", (project.label(), &project.setup, files, grant.path, grant.variables, unconfined))
    }

    fn install(&self, project: &Project, scratch: &Scratch) -> Result<()> {
        let skill = &project.chosen.skill;
        store::private_folder(&project.environment)?;
        empty_folder(&scratch.home())?;
        for (place, original) in skill.setup_home_files(&self.host) {
            let place = scratch.home().join(place);
            fs::create_dir_all(place.parent().context("no folder")?)?;
            fs::copy(&original, place).with_context(|| format!("cannot read {}", original.display()))?;
        }
        let writable = vec![project.environment.clone(), self.copy.setup_cache()];
        let stage = Stage { scratch, grant: skill.setup_grant(&self.host), writable, timeout: self.timeout };
        let finished = self.run_script(project, "prepare", &project.setup.script, &stage)?;
        let output = text::ends(without_url_credentials(&finished.output).trim(), 3000);
        tracing::debug!("set-up said: {output}");
        let (ending, hint) = match finished.status {
            Some(0) => return Ok(()),
            Some(status) => {
                (format!("exit status {status}"), "Make the project install on its base commit; see above.")
            }
            None => (format!("stopped after {} s", self.timeout.as_secs()), "Raise SANDBOX_TIMEOUT."),
        };
        let message = format!("set-up for {} in {} failed ({ending}):\n{output}", skill.name, project.label());
        Err(Kind::Outside.error(message, hint))
    }

    /// The changed files that set-up read. It ran on their old contents.
    pub(super) fn changed_inputs(&self, changed: &[PathBuf]) -> Vec<String> {
        let inputs: Vec<_> = self.projects.iter().flat_map(|project| &project.setup.inputs).collect();
        let inputs = glob_set(&inputs);
        let changed = changed.iter().map(Path::new).filter(|path| inputs.is_match(path));
        changed.map(|path| path.display().to_string()).collect()
    }

    /// The files that set-up reads in each project's own folder.
    pub fn manifests(&self) -> Vec<String> {
        let mut manifests = Vec::new();
        for project in &self.projects {
            let (inputs, root) = (glob_set(&project.setup.inputs), Path::new(&project.chosen.project.root));
            let own = self.base.paths().filter(|path| Path::new(path).parent() == Some(root) && inputs.is_match(path));
            manifests.extend(own.map(String::from));
        }
        manifests
    }
}
