//! The parts of `skills check` that only read files: finding the author's skill, and checking its
//! SKILL.md.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::document::Document;
use super::folder::{DOCUMENT_FILE, Folder, is_document};
use crate::failure::FailureKind;

/// The Agent Skills specification sets this limit.
const MAX_DESCRIPTION_CHARS: usize = 1024;

/// Returns the folder of the one skill beneath `project`. Skills inside its sample projects, in
/// `samples/`, do not count.
pub fn find_skill_folder(project: &Path) -> Result<PathBuf> {
    let usage_error = |problem: String| {
        let hint = "Name the folder of one skill, or of a project from `skills new`.";
        check_error(project, &problem, hint)
    };
    let root = project
        .canonicalize()
        .map_err(|error| usage_error(error.to_string()))?;
    let files = Folder::on_disk(&root)
        .files()
        .map_err(|error| usage_error(error.to_string()))?;

    let skill_folders: Vec<PathBuf> = files
        .keys()
        .map(Path::new)
        .filter(|path| is_document(path) && !path.starts_with("samples"))
        .filter_map(|path| root.join(path).parent().map(Path::to_owned))
        .collect();
    match &skill_folders[..] {
        [folder] => Ok(folder.clone()),
        folders => Err(usage_error(format!(
            "it has {} SKILL.md files",
            folders.len()
        ))),
    }
}

/// Builds the error for a project whose skill was found but does not load.
pub fn load_error(project: &Path, cause: &anyhow::Error) -> anyhow::Error {
    let hint = "Build it first; docs/plugins.md describes a skill's files.";
    check_error(project, &format!("{cause:#}"), hint)
}

/// Checks the rules for SKILL.md that other agents and installers enforce. Patchproof itself loads
/// a skill that breaks them.
pub fn check_document(folder: &Folder, folder_name: &str) -> Result<()> {
    let bytes = folder
        .read(DOCUMENT_FILE)
        .context("its name is not in capitals")?;
    let document = Document::parse(&bytes);
    ensure!(
        document.name.as_deref() == Some(folder_name),
        "its `name` is not its folder's, {folder_name}"
    );

    let description = document.description.context("it has no `description`")?;
    ensure!(
        description.chars().count() <= MAX_DESCRIPTION_CHARS,
        "its `description` is over 1,024 characters"
    );
    Ok(())
}

fn check_error(project: &Path, problem: &str, hint: &str) -> anyhow::Error {
    let message = format!("cannot check {}: {problem}", project.display());
    FailureKind::Usage.error(message, hint)
}
