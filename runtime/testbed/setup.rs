//! Installs the projects' dependencies on the base commit, once for each set of manifests.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::bench::Stage;
use super::project::Project;
use super::{Progress, Testbed};
use crate::failure::{Failure, Kind};
use crate::plugin::contract::Script;
use crate::secret::without_url_credentials;
use crate::skills::ProjectRunner;
use crate::workspace::{Scratch, Tree, empty_folder, glob_set};
use crate::{digest, store, text};

impl Testbed {
    /// Leaves the base in the copy, ready to test. Given `patch`, only the projects that it affects are kept.
    pub fn set_up(
        &mut self,
        runners: Vec<ProjectRunner>,
        patch: Option<&Tree>,
        progress: &dyn Fn(Progress),
    ) -> Result<()> {
        self.projects = runners
            .into_iter()
            .enumerate()
            .map(|(number, chosen)| Project::new(chosen, number, self))
            .collect();
        // The runners' answers say which files matter, which both choices below depend on.
        self.prepare(false, &Scratch::new()?)?;
        if let Some(patch) = patch {
            let affected = self.affected(&self.base.differences(patch));
            let numbered = std::mem::take(&mut self.projects).into_iter().enumerate();
            self.projects = numbered
                .filter(|(at, _)| affected.contains(at))
                .map(|(_, project)| project)
                .collect();
        }
        self.choose_image(progress)?;
        let dated = self.remembered_dating();
        match self.install(dated.unwrap_or(false), progress) {
            Err(error)
                if dated.is_none() && self.is_datable() && !self.sandbox.interrupt.is_raised() =>
            {
                self.install(true, progress).map_err(|_| error)?;
                self.remember_dating(true)
            }
            result => result,
        }
    }

    /// For a container whose image the user has not named.
    fn choose_image(&mut self, progress: &dyn Fn(Progress)) -> Result<()> {
        if !self.sandbox.lacks_image() {
            return Ok(());
        }
        let mut images = self
            .projects
            .iter()
            .filter_map(|project| project.chosen.skill.image());
        let hint = "Name one that has the project's toolchain with --image.";
        let image = images
            .next()
            .ok_or_else(|| Kind::Usage.error("no runner suggests an image", hint))?;
        if let Some(other) = images.find(|other| *other != image) {
            progress(Progress::Warning {
                text: format!("Using {image}, though a project suggests {other}. {hint}"),
            });
        }
        self.sandbox.use_image(image)
    }

    pub(super) fn is_datable(&self) -> bool {
        self.options.environment.is_none()
            && self
                .projects
                .iter()
                .any(|project| project.setup.datable && !project.settings.own_install)
    }

    pub(super) fn dated(&self) -> Option<String> {
        self.projects.iter().find_map(|project| {
            project
                .settings
                .as_of
                .clone()
                .filter(|_| project.setup.datable)
        })
    }

    fn dating_key(&self) -> String {
        let inputs = self.projects.iter().map(|project| {
            format!(
                "{:?}",
                (
                    self.inputs(project),
                    &project.chosen.wishes,
                    &project.chosen.installer.digest
                )
            )
        });
        digest::of(inputs.chain([self.options.base_day.clone()]))
    }

    /// Whether these manifests work better with the dependencies of their day, if that was tried.
    pub(super) fn remembered_dating(&self) -> Option<bool> {
        self.copy.note(&self.dating_key())
    }

    pub(super) fn remember_dating(&self, dated: bool) -> Result<()> {
        self.copy.keep_note(&self.dating_key(), &dated)
    }

    /// The changed files that set-up read in another form.
    pub(super) fn stale_inputs(&self, tree: &Tree) -> Vec<PathBuf> {
        let inputs = glob_set(
            &self
                .projects
                .iter()
                .flat_map(|project| &project.setup.inputs)
                .collect::<Vec<_>>(),
        );
        self.installed_from
            .differences(tree)
            .into_iter()
            .filter(|path| inputs.is_match(path))
            .collect()
    }

    /// If new dependencies are allowed and `tree` changes a manifest, sets up again on the base
    /// with that manifest, and leaves `tree` in the copy.
    pub fn follow_manifests(&mut self, tree: &Tree, progress: &dyn Fn(Progress)) -> Result<()> {
        let stale = if self.options.allow_new_deps {
            self.stale_inputs(tree)
        } else {
            Vec::new()
        };
        if stale.is_empty() {
            return Ok(());
        }
        self.installed_from = self.installed_from.with(
            stale
                .into_iter()
                .map(|path| (path.clone(), tree.entry(path))),
        )?;
        let installed = self.install(self.dated().is_some(), progress);
        self.copy.switch(tree).and(installed)
    }

    /// Asks each runner for its set-up. Gives a key for all that decides what that makes.
    fn prepare(&mut self, dated: bool, scratch: &Scratch) -> Result<String> {
        let mut key = Vec::new();
        for at in 0..self.projects.len() {
            let places = self.places(&self.projects[at], scratch);
            let project = &mut self.projects[at];
            project.settings.as_of = dated.then(|| self.options.base_day.clone());
            project.setup = project.chosen.installer.prepare(
                &self.installed_from,
                &project.chosen.project,
                &project.settings,
                &places,
            )?;
            if let Some(own) = &project.chosen.wishes.setup {
                project.setup.install = vec![["sh", "-ec", own].map(String::from).into()];
            }
            let project = &self.projects[at];
            let grant = project.grant(
                project
                    .chosen
                    .skill
                    .grant(&self.options.host, &self.sandbox),
            );
            // What an unconfined set-up made may depend on anything on this machine.
            let surroundings = (self.sandbox.name() == "none", self.sandbox.image_id());
            let facts = (
                project.chosen.label(),
                &project.setup,
                self.inputs(project),
                grant.path,
                grant.variables,
                surroundings,
            );
            key.push(format!("{facts:?}").replace(&places.exchange, ""));
        }
        // No later run may reuse what a patch's manifests installed.
        key.extend(
            (self.installed_from.id() != self.base.id()).then(|| fastrand::u128(..).to_string()),
        );
        Ok(digest::of(key))
    }

    fn inputs(&self, project: &Project) -> String {
        let inputs = glob_set(&project.setup.inputs);
        format!(
            "{:?}",
            self.installed_from
                .files()
                .iter()
                .filter(|(path, _)| inputs.is_match(path))
                .collect::<Vec<_>>()
        )
    }

    /// Fails only if no project can be set up.
    pub(super) fn install(&mut self, dated: bool, progress: &dyn Fn(Progress)) -> Result<()> {
        let scratch = Scratch::new()?;
        self.setup_key = self.prepare(dated, &scratch)?;
        self.projects
            .iter_mut()
            .for_each(|project| (project.baseline, project.unavailable) = (None, None));
        if !self.copy.is_set_up(&self.setup_key) {
            self.copy.begin_setup(&self.installed_from)?;
            for at in 0..self.projects.len() {
                let project = &self.projects[at];
                progress(Progress::SettingUp {
                    project: project.chosen.label(),
                    as_of: project.settings.as_of.clone(),
                });
                self.projects[at].unavailable = self
                    .install_project(project, &scratch)
                    .err()
                    .map(|error| Failure::of(&error));
                self.sandbox.interrupt.check()?;
            }
            let failures: Vec<_> = self
                .projects
                .iter()
                .filter_map(|project| project.unavailable.clone())
                .collect();
            if let Some(first) = failures
                .first()
                .filter(|_| failures.len() == self.projects.len())
            {
                return Err(first.clone().into());
            }
            failures.iter().for_each(|failure| {
                progress(Progress::Warning {
                    text: text::headline(&failure.message, 200),
                })
            });
            let stale: Vec<_> = self
                .projects
                .iter()
                .flat_map(|project| &project.setup.stale)
                .collect();
            let key = if failures.is_empty() {
                &self.setup_key
            } else {
                ""
            };
            self.copy
                .finish_setup(&self.installed_from, &glob_set(&stale), key)
                .context("cannot keep set-up's output")?;
        }
        self.copy.reset_build(&self.base)?;
        self.copy.switch(&self.base)
    }

    fn install_project(&self, project: &Project, scratch: &Scratch) -> Result<()> {
        let (skill, host) = (&project.chosen.skill, &self.options.host);
        let mut script: Script = project.setup.script.clone();
        let mut writable = vec![self.downloads(scratch)];
        if self.options.environment.is_none() {
            script.commands.extend(project.setup.install.clone());
            writable.push(store::private_folder(&project.environment)?);
        }
        empty_folder(&scratch.home())?;
        for (place, original) in skill.setup_home_files(host) {
            let place = scratch.home().join(place);
            fs::create_dir_all(place.parent().context("no folder")?)?;
            fs::copy(&original, place)
                .with_context(|| format!("cannot read {}", original.display()))?;
        }
        let stage = Stage {
            grant: project.grant(skill.setup_grant(host, &self.sandbox)),
            writable,
            ..self.stage(&[], scratch)
        };
        let finished = self.run_script(project, "prepare", &script, &stage)?;
        let output = text::ends(without_url_credentials(&finished.output).trim(), 3000);
        tracing::debug!("set-up said: {output}");
        let (ending, hint) = match finished.status {
            Some(0) => return Ok(()),
            Some(127) => (
                "a program is missing".into(),
                "Install the toolchain; `patchproof doctor` shows which are found.",
            ),
            Some(status) => (
                format!("exit status {status}"),
                "Give a command that works as `setup` in patchproof.toml.",
            ),
            None => (
                format!("stopped after {} s", stage.timeout.as_secs()),
                "Raise SANDBOX_TIMEOUT.",
            ),
        };
        Err(Kind::Outside.error(
            format!(
                "set-up for {} in {} failed ({ending}):\n{output}",
                skill.name,
                project.chosen.label()
            ),
            hint,
        ))
    }
}
