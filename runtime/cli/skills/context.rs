//! Finds the project and the skills that a `skills` command works on.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::process::Process;
use crate::cli::terminal::Terminal;
use crate::config::Settings;
use crate::failure::FailureKind;
use crate::skills::{self, Catalogue, FolderRoot, Grants, InstalledSkills, Scope, SkillServers};
use crate::workspace::Checkout;

/// What every `skills` command needs.
pub struct SkillsContext<'a> {
    pub settings: &'a Settings,
    pub process: &'a Process,
    pub terminal: &'a Terminal,
    pub servers: SkillServers,
    /// The folder that `--path` names, or else the current one.
    pub start_folder: PathBuf,
    /// The root of the git repository that holds `start_folder`, if one does.
    project_root: Option<PathBuf>,
}

impl<'a> SkillsContext<'a> {
    /// `path` is the value of `--path`.
    pub fn new(
        path: Option<PathBuf>,
        settings: &'a Settings,
        process: &'a Process,
        terminal: &'a Terminal,
    ) -> Result<Self> {
        let start_folder = match path {
            Some(path) => process.current_folder.join(path),
            None => process.current_folder.clone(),
        };
        let project_root = if start_folder.is_dir() {
            Checkout::discover(&start_folder)?.map(|checkout| checkout.root().to_owned())
        } else {
            None
        };
        Ok(Self {
            settings,
            process,
            terminal,
            servers: settings.skill_servers(&process.network)?,
            start_folder,
            project_root,
        })
    }

    /// The skills that are installed in the project. It is `None` outside a git repository.
    pub fn project_skills(&self) -> Option<InstalledSkills> {
        self.project_root
            .as_deref()
            .map(InstalledSkills::for_project)
    }

    /// The skills that are installed for the user. It is `None` if there is no home folder.
    pub fn user_skills(&self) -> Option<InstalledSkills> {
        let folder = self.settings.paths.user_skills.as_deref();
        folder.map(InstalledSkills::for_user)
    }

    /// The skills that a command changes: the user's with `--global`, and otherwise the project's.
    pub fn skills_to_change(&self, global: bool) -> Result<InstalledSkills> {
        if global {
            self.user_skills().ok_or_else(|| {
                FailureKind::Usage.error("HOME is not set", "Set HOME or PATCHPROOF_HOME.")
            })
        } else {
            self.project_skills().ok_or_else(|| {
                FailureKind::Usage.error(
                    format!("{} is not in a git repository", self.start_folder.display()),
                    "Pass --path with a project, or --global for your own skills.",
                )
            })
        }
    }

    pub fn read_grants(&self) -> Result<Grants> {
        Grants::read(&self.settings.paths.grants_file)
    }

    /// Loads the skills of every scope with their grants, and warns about those that are unusable.
    pub fn load_catalogue(&self) -> Result<Catalogue> {
        let restored_skills = match self.project_skills() {
            Some(installed) => installed.restored_skills(&self.servers)?,
            None => Vec::new(),
        };
        let mut catalogue = Catalogue::load(
            self.project_root
                .as_deref()
                .map(|root| FolderRoot::Disk(root.into())),
            &restored_skills,
            self.settings.paths.user_skills.as_deref(),
        );
        for (name, (_pin, folder)) in skills::list_discovered_skills(&self.servers) {
            catalogue.add(&name, folder, Scope::Discovered);
        }
        for problem in catalogue.problems() {
            self.terminal.warn(problem);
        }
        self.read_grants()?.apply(&mut catalogue.skills);
        Ok(catalogue)
    }
}
