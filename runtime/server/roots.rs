//! Confines the `path` of a request to the folders that the `roots` setting names.

use std::path::{Component, Path, PathBuf};

/// Returns the real location of `path`, if that lies under one of `roots`. Both may be relative to
/// `working_folder`. The path need not exist, because a run clones into a missing folder.
pub fn resolve_under_roots(
    path: &Path,
    roots: &[PathBuf],
    working_folder: &Path,
) -> Option<PathBuf> {
    let real_path = resolve_existing_part(&working_folder.join(path))?;

    // A `..` in the part that does not exist yet is unresolved, and could lead out of a root.
    let has_parent_step = real_path
        .components()
        .any(|component| component == Component::ParentDir);
    let is_plain_text = real_path.to_str().is_some_and(|text| !text.contains('\0'));
    if has_parent_step || !is_plain_text {
        return None;
    }

    let is_under_a_root = roots
        .iter()
        .filter_map(|root| working_folder.join(root).canonicalize().ok())
        .any(|root| real_path.starts_with(root));
    is_under_a_root.then_some(real_path)
}

/// Resolves the symbolic links in the longest start of `path` that exists, and appends the rest.
fn resolve_existing_part(path: &Path) -> Option<PathBuf> {
    let existing_part = path
        .ancestors()
        .find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let missing_part = path.strip_prefix(existing_part).ok()?;
    Some(existing_part.canonicalize().ok()?.join(missing_part))
}
