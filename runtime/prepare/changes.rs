//! Reads the changes that are in no commit: the user's working tree, and patches.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::trees::add_submodules;
use crate::failure::{FailureKind, Hint};
use crate::run::{RunRepository, Session};
use crate::text;
use crate::workspace::{self, GitProgram, WorkingTree};

/// A warning names this many of the files that were left out.
const MAX_NAMED_FILES: usize = 5;

/// Finds `git`, which only working trees and patches need.
pub fn find_git(session: Session) -> Result<GitProgram> {
    let host = &session.settings.host;
    let Some(path) = host.find_program("git") else {
        return Err(FailureKind::External.error(
            "reading a working tree or a patch needs git, which is not on your PATH",
            "Install git. `verify --head REF` works without it.",
        ));
    };
    Ok(GitProgram::new(path, &host.0))
}

/// Reads the working tree with its submodules, and tells the user what was left out of it.
pub fn working_tree(session: Session, repository: &RunRepository) -> Result<WorkingTree> {
    let checkout = repository.checkout.as_ref().context("no clone")?;
    let result = workspace::read_working_tree(&find_git(session)?, &repository.objects, checkout);
    // Ctrl-C also ends git, whose failure would then mislead.
    session.check_interrupt()?;
    let mut working_tree =
        result.hint("Check that `git add --all --dry-run` works in your clone.")?;

    for (omission, paths) in &working_tree.left_out {
        session.warn(format!(
            "Untracked files are left out if they {}: {}. To include one, `git add` it.",
            omission.condition(),
            name_files(paths)
        ));
    }
    working_tree.tree = add_submodules(session, repository, working_tree.tree)?;
    Ok(working_tree)
}

/// Lists the first few of `paths`, and counts the rest.
pub fn name_files(paths: &[PathBuf]) -> String {
    let named_paths = paths.iter().take(MAX_NAMED_FILES);
    let names: Vec<_> = named_paths.map(|path| path.to_string_lossy()).collect();
    names.join(", ") + &text::and_more(paths.len() - names.len())
}
