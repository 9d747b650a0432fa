//! Reads the files of a commit as a tree.

use anyhow::{Context, Result};

use crate::failure::Hint;
use crate::run::{RunRepository, Session, Upstream};
use crate::text;
use crate::workspace::{self, Oid, Tree};

const MAX_FILE_LIST_BYTES: usize = 300;

/// Reads the files of `commit`, without those of its submodules.
pub fn commit_tree(repository: &RunRepository, commit: Oid) -> Result<Tree> {
    Tree::of_commit(&repository.objects, commit)
        .context("cannot read the commit")
        .hint("If your clone is partial or damaged, leave --path out or clone again.")
}

/// Reads the files of `commit` and of its submodules, and warns of any that are not available.
pub fn tree_with_submodules(
    session: Session,
    repository: &RunRepository,
    commit: Oid,
) -> Result<Tree> {
    add_submodules(session, repository, commit_tree(repository, commit)?)
}

/// Adds the files of its submodules to `tree`, and warns of any files that are not available.
pub(super) fn add_submodules(
    session: Session,
    repository: &RunRepository,
    mut tree: Tree,
) -> Result<Tree> {
    let checkout = repository.checkout.as_ref();
    let origin = repository
        .upstream
        .as_ref()
        .map(Upstream::remote)
        .transpose()?;
    session.warn_all(workspace::load_submodules(
        &mut tree,
        checkout,
        origin.as_ref(),
        session.network,
    ));

    let missing_files = tree.leave_out_missing()?;
    if let Some(first) = missing_files.first() {
        let others = text::and_more(missing_files.len() - 1);
        session.warn(format!(
            "Your clone lacks the contents of {}{others}, so this run does without.",
            first.display()
        ));
    }

    let lfs_pointers = tree.lfs_pointers();
    if !lfs_pointers.is_empty() {
        let files = text::truncate(&lfs_pointers.join(", "), MAX_FILE_LIST_BYTES);
        session.warn(format!(
            "Git LFS content is not fetched, so tests that read these files may fail: {files}"
        ));
    }
    Ok(tree)
}
