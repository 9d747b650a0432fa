//! Finds the skills that apply to a repository.

use anyhow::Result;

use crate::config::RepositorySettings;
use crate::plugin::Engine;
use crate::run::Session;
use crate::skills::{self, Catalogue, FolderRoot, Grants, Skill};
use crate::workspace::Tree;

/// The repository's skills, the user's and the built-in ones, with the engine that runs them.
pub struct Plugins {
    pub engine: Engine,
    pub skills: Vec<Skill>,
}

impl Plugins {
    /// Finds the skills, reading the repository's from `tree`, and applies the user's grants.
    pub fn find(session: Session, tree: &Tree) -> Result<Self> {
        let settings = session.settings;
        let engine = settings.plugin_engine(session.network)?;

        // Skills that the repository pins but does not commit are fetched first.
        let servers = settings.skill_servers(session.network)?;
        let restored =
            skills::restore_pinned_skills(&servers, tree, &RepositorySettings::read(tree)?.skills)?;

        let repository_root = Some(FolderRoot::Git(tree.clone()));
        let user_skills = settings.paths.user_skills.as_deref();
        let mut catalogue = Catalogue::load(repository_root, &restored, user_skills);
        catalogue.ensure_no_broken_runner(tree)?;
        Grants::read(&settings.paths.grants_file)?.apply(&mut catalogue.skills);
        session.warn_all(catalogue.problems());

        Ok(Self {
            engine,
            skills: catalogue.skills,
        })
    }
}
