//! Gathers the skills of the repository, the user's folder and this executable.

use std::path::Path;

use anyhow::Result;
use include_dir::{Dir, include_dir};

use super::folder::{Folder, FolderRoot};
use super::manifest::{self, COMPONENT_FILE, MANIFEST_FILE};
use super::skill::{Scope, Skill};
use crate::failure::FailureKind;
use crate::input;
use crate::workspace::{Tree, TreeEntry};

/// A repository keeps its skills in this folder.
pub const PROJECT_SKILLS_FOLDER: &str = ".agents/skills";

static BUILT_IN_SKILLS: Dir = include_dir!("$CARGO_MANIFEST_DIR/skills");

/// The skills that are available, and the reasons why others are not. If two skills have the same
/// name, the one that was added first wins.
#[derive(Default)]
pub struct Catalogue {
    pub skills: Vec<Skill>,
    /// These are about skipped skills that are not plugins.
    warnings: Vec<String>,
    broken_plugins: Vec<BrokenPlugin>,
}

/// A plugin that does not load.
struct BrokenPlugin {
    problem: String,
    /// The plugin might have been the runner for a repository with a file that matches these.
    runner_globs: Vec<String>,
}

impl Catalogue {
    /// Loads the project's skills, then the user's, then the built-in ones.
    ///
    /// `restored_skills` are the names and folders of skills that the project pins in its lock file
    /// but does not hold itself.
    pub fn load(
        repository: Option<FolderRoot>,
        restored_skills: &[(String, Folder)],
        user_folder: Option<&Path>,
    ) -> Self {
        let mut catalogue = Self::default();

        if let Some(root) = repository {
            if let FolderRoot::Git(tree) = &root {
                catalogue.warn_about_links(tree);
            }
            let project_folder = Folder::new(root).join(PROJECT_SKILLS_FOLDER);
            catalogue.add_all(&project_folder, Scope::Project);
        }
        for (name, folder) in restored_skills {
            catalogue.add(name, folder.clone(), Scope::Project);
        }

        if let Some(user_folder) = user_folder {
            catalogue.add_all(&Folder::on_disk(user_folder), Scope::User);
        }

        let built_in_folder = Folder::new(FolderRoot::Embedded(&BUILT_IN_SKILLS));
        catalogue.add_all(&built_in_folder, Scope::BuiltIn);
        catalogue
    }

    /// Fails if a plugin that does not load might be the runner for `tree`. Going on with another
    /// runner could change the evidence, so a warning would not be enough.
    pub fn ensure_no_broken_runner(&self, tree: &Tree) -> Result<()> {
        for plugin in &self.broken_plugins {
            if tree.has_path_matching(&plugin.runner_globs) {
                let hint = "Mend or remove that folder; docs/plugins.md describes it.";
                return Err(FailureKind::Usage.error(&plugin.problem, hint));
            }
        }
        Ok(())
    }

    /// Returns a message for each skill that was skipped.
    pub fn problems(&self) -> impl Iterator<Item = &String> {
        self.broken_plugins
            .iter()
            .map(|plugin| &plugin.problem)
            .chain(&self.warnings)
    }

    /// Loads the skill in `folder`, unless its name is taken. A failure goes into
    /// [`Self::problems`].
    pub fn add(&mut self, name: &str, folder: Folder, scope: Scope) {
        if self.skills.iter().any(|skill| skill.name == name) {
            return;
        }
        match Skill::load(name, &folder, scope) {
            Ok(skill) => self.skills.push(skill),
            Err(error) => self.record_load_failure(&folder, &error),
        }
    }

    /// Adds each subfolder of `parent` as a skill, except for hidden ones.
    fn add_all(&mut self, parent: &Folder, scope: Scope) {
        for name in parent.subfolders() {
            if !name.starts_with('.') {
                self.add(&name, parent.join(&name), scope);
            }
        }
    }

    fn record_load_failure(&mut self, folder: &Folder, error: &anyhow::Error) {
        let problem = format!(
            "the skill in {} does not load: {error:#}",
            folder.location().display()
        );
        match read_plugin_manifest(folder) {
            Some(text) => self.broken_plugins.push(BrokenPlugin {
                problem,
                runner_globs: manifest::guess_runner_globs(&text),
            }),
            None => self.warnings.push(problem),
        }
    }

    /// Links in a git tree are not followed, so the skills behind one would be silently missing.
    fn warn_about_links(&mut self, tree: &Tree) {
        let skills_folder = Path::new(PROJECT_SKILLS_FOLDER);
        for (path, entry) in tree.files() {
            if entry.mode != TreeEntry::LINK {
                continue;
            }
            let leads_to_all_skills = skills_folder.starts_with(path);
            let leads_to_one_skill = path.parent() == Some(skills_folder);
            if leads_to_all_skills || leads_to_one_skill {
                self.warnings.push(format!(
                    "{} is a link, and a run follows none to a project's skills",
                    path.display()
                ));
            }
        }
    }
}

/// Returns the text of the folder's skill.toml, if the folder looks like a Patchproof plugin. The
/// file alone does not show that, because other programs use the same name.
fn read_plugin_manifest(folder: &Folder) -> Option<String> {
    let (text, _) = input::decode_leniently(&folder.read(MANIFEST_FILE)?);
    let is_plugin = text.contains("[runner]") || folder.read(COMPONENT_FILE).is_some();
    is_plugin.then_some(text)
}
