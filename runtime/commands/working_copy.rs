//! Opens the user's working tree for the commands that judge nothing, such as `test`.

use std::path::PathBuf;

use anyhow::Result;

use crate::prepare::{self, LocalClone, Plugins, SetupTrees};
use crate::run::{Location, RunRepository, Session, Stage};
use crate::sandbox::Sandbox;
use crate::testbed::Testbed;
use crate::workspace::{Checkout, Tree};

/// The user's working tree, with all that it takes to set it up.
pub(super) struct WorkingCopy<'a> {
    pub session: Session<'a>,
    /// This is the root of the user's clone.
    pub root: PathBuf,
    pub tree: Tree,
    repository: RunRepository,
    sandbox: Sandbox,
    plugins: Plugins,
}

impl<'a> WorkingCopy<'a> {
    /// Finds the clone at `location`. This is quick, so that the caller can check its arguments.
    pub fn find_clone(session: Session, location: &Location) -> Result<Checkout> {
        session.warn_about_settings();
        session.announce(Stage::Preflight, 0);
        LocalClone::find(location)?.require(location)
    }

    /// Reads the working tree of `checkout`, and starts the sandbox.
    pub fn open(session: Session<'a>, checkout: Checkout) -> Result<Self> {
        let root = checkout.root().canonicalize()?;
        let repository = prepare::open_checkout(session, checkout, None)?;
        let sandbox = prepare::start_sandbox(session, &repository, None)?;

        session.check_interrupt()?;
        session.announce(Stage::LoadContext, 0);
        let tree = prepare::working_tree(session, &repository)?.tree;
        Ok(Self {
            plugins: Plugins::find(session, &tree)?,
            session,
            root,
            tree,
            repository,
            sandbox,
        })
    }

    /// Returns a testbed for the projects and the settings in `tree`, with nothing installed yet.
    pub fn plan_testbed(&self, tree: &Tree) -> Result<Testbed> {
        let trees = SetupTrees::only(tree);
        let sandbox = self.sandbox.clone();
        let prepared = prepare::plan_testbed(
            self.session,
            &self.repository,
            sandbox,
            &trees,
            &self.plugins,
        )?;
        Ok(prepared.testbed)
    }
}
