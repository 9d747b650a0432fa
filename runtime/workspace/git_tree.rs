//! Lists, writes and compares git's tree objects through libgit2, on behalf of `Tree`.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use git2::{DiffFormat, DiffOptions, Index, IndexEntry, IndexTime, Oid, Repository};

use super::entry::{FileChange, TreeEntry};

const FOLDER_MODE: u32 = 0o040_000;
const SUBMODULE_MODE: u32 = 0o160_000;
/// Listing is recursive, so a repository could otherwise overflow the stack.
const MAX_DEPTH: usize = 256;
/// Git refuses to check these out, because they lead outside the working tree or into `.git`.
const RESERVED_NAMES: [&[u8]; 3] = [b".", b"..", b".git"];

/// Adds everything beneath the tree object `id` to `files` and `submodules`, as paths that start
/// with `folder`.
pub fn list(
    git: &Repository,
    id: Oid,
    folder: &Path,
    files: &mut Vec<(PathBuf, TreeEntry)>,
    submodules: &mut BTreeMap<PathBuf, Oid>,
) -> Result<()> {
    ensure!(
        folder.iter().count() < MAX_DEPTH,
        "the repository nests folders over {MAX_DEPTH} deep"
    );

    for entry in &git.find_tree(id)? {
        let name = entry.name_bytes();
        let path = folder.join(OsStr::from_bytes(name));
        ensure!(
            is_safe_name(name),
            "the repository holds a path that git itself refuses: {}",
            path.display()
        );

        match entry.filemode().cast_unsigned() {
            FOLDER_MODE => list(git, entry.id(), &path, files, submodules)?,
            SUBMODULE_MODE => {
                submodules.insert(path, entry.id());
            }
            mode => {
                let blob = entry.id();
                files.push((path, TreeEntry { blob, mode }));
            }
        }
    }
    Ok(())
}

fn is_safe_name(name: &[u8]) -> bool {
    let is_reserved = RESERVED_NAMES
        .iter()
        .any(|reserved| name.eq_ignore_ascii_case(reserved));
    !is_reserved && !name.contains(&b'/')
}

/// Applies `changes` to the tree object `id` in the order given, and returns the new tree's id.
pub fn write_changed(git: &Repository, id: Oid, changes: &[FileChange]) -> Result<Oid> {
    let mut index = Index::new()?;
    index.read_tree(&git.find_tree(id)?)?;

    for (path, entry) in changes {
        let result = match entry {
            Some(entry) => index.add(&index_entry(path, *entry)),
            None => index.remove(path, 0),
        };
        result.with_context(|| format!("git cannot hold {}", path.display()))?;
    }
    Ok(index.write_tree_to(git)?)
}

/// Makes an entry for an index that exists only in memory, so that no file's metadata applies.
fn index_entry(path: &Path, entry: TreeEntry) -> IndexEntry {
    IndexEntry {
        path: path.as_os_str().as_bytes().to_vec(),
        id: entry.blob,
        mode: entry.mode,
        ctime: IndexTime::new(0, 0),
        mtime: IndexTime::new(0, 0),
        dev: 0,
        ino: 0,
        uid: 0,
        gid: 0,
        file_size: 0,
        flags: 0,
        flags_extended: 0,
    }
}

/// Returns the difference between two tree objects, in the format of `git diff`.
pub fn diff(
    git: &Repository,
    old_id: Oid,
    new_id: Oid,
    options: &mut DiffOptions,
) -> Result<Vec<u8>> {
    let old_tree = git.find_tree(old_id)?;
    let new_tree = git.find_tree(new_id)?;
    // The user's git settings could otherwise change or drop these prefixes.
    options.old_prefix("a/").new_prefix("b/");
    let diff = git.diff_tree_to_tree(Some(&old_tree), Some(&new_tree), Some(options))?;

    let mut patch = Vec::new();
    diff.print(DiffFormat::Patch, |_, _, line| {
        // libgit2 gives headers in full, but gives a file's lines without their first column.
        if matches!(line.origin(), '+' | '-' | ' ') {
            patch.push(line.origin() as u8);
        }
        patch.extend(line.content());
        true
    })?;
    Ok(patch)
}
