//! The parts of the real host that every kind of check needs.

use anyhow::Result;

use super::sample::Sample;
use crate::config::RepositorySettings;
use crate::plugin::Engine;
use crate::prepare;
use crate::run::Session;
use crate::sandbox::Sandbox;
use crate::skills::{Catalogue, ProjectRunner, RunnerChooser, Skill, TestSettings};
use crate::testbed::{self, Testbed};

/// The skill that is being checked, and the means to run its plugin.
pub struct Host<'a> {
    pub session: Session<'a>,
    pub engine: Engine,
    pub skill: &'a Skill,
}

impl Host<'_> {
    /// Chooses among `skills` the runners for the sample's projects, as a run with no settings would.
    pub fn choose_runners(&self, skills: &[Skill], sample: &Sample) -> Result<Vec<ProjectRunner>> {
        let chooser = RunnerChooser {
            engine: self.engine.clone(),
            skills: skills.to_vec(),
            settings: TestSettings::default(),
        };
        chooser.choose(&sample.tree)
    }

    /// Starts a sandbox for the sample, and installs the dependencies of the runners' projects.
    pub fn set_up_testbed(&self, sample: &Sample, runners: Vec<ProjectRunner>) -> Result<Testbed> {
        let settings = self.session.settings;
        let (sandbox, _) = Sandbox::probe(&settings.sandbox, &self.session.network.interrupt)?;
        let limits = settings.apply_to_repository(&mut RepositorySettings::default());

        let mut testbed = prepare::new_testbed(
            self.session,
            &sample.repository,
            sandbox,
            &sample.tree,
            limits.timeout,
        )?;
        testbed::add_projects(&mut testbed, runners, None, &|_| {})?;
        testbed::set_up(&mut testbed, &|_| {})?;
        Ok(testbed)
    }

    /// Adds a reminder of `--grant` to `hint`, if the skill asks for access that it was not granted.
    pub fn with_grant_reminder(&self, hint: &str) -> String {
        if self.skill.lacks_grant() {
            format!("{hint} It has no grant here: pass --grant.")
        } else {
            hint.to_owned()
        }
    }
}

/// Returns the skills that come with Patchproof.
pub fn built_in_skills() -> Vec<Skill> {
    Catalogue::load(None, &[], None).skills
}
