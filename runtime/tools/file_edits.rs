//! The tools that change files in the private copy and add the changes to the patch.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::answer::{Answer, to_answer};
use super::commands::list_paths;
use super::edit::{self, EditedFile};
use super::moves::is_local_only;
use super::new_files;
use super::read::{self, MAX_FILE_BYTES};
use super::work_area::WorkArea;
use crate::plugin::first_syntax_error;
use crate::text;
use crate::workspace::{Tree, TreeEntry};

/// A larger file is not checked for syntax errors.
const MAX_PARSED_BYTES: usize = 1 << 20;
const LINES_BEFORE_SYNTAX_ERROR: usize = 2;
const LINES_AFTER_SYNTAX_ERROR: usize = 3;

/// Replaces the one occurrence of `old` in a file, for `str_replace_in_file`.
pub fn replace(area: &mut WorkArea, path: &str, old: &str, new: &str) -> Result<Answer> {
    edit_file(area, path, |contents| edit::replace(contents, old, new))
}

/// Replaces every occurrence of `old` in a file, for `str_replace_in_file` with `replace_all`.
pub fn replace_all(area: &mut WorkArea, path: &str, old: &str, new: &str) -> Result<Answer> {
    edit_file(area, path, |contents| edit::replace_all(contents, old, new))
}

fn edit_file(
    area: &mut WorkArea,
    path: &str,
    edit: impl FnOnce(&[u8]) -> Result<EditedFile>,
) -> Result<Answer> {
    apply_change(area, |area| {
        let real_path = resolve_editable(area, path)?;
        let edited = edit(&area.files.read(&real_path, MAX_FILE_BYTES)?)?;
        area.files.write(&real_path, &edited.contents)?;

        let is_untracked = area.draft.tree.entry(&real_path).is_none();
        let note = if is_untracked {
            " This file is not part of the patch; name it in finish_step's `keep` to add it."
        } else {
            ""
        };
        Ok(format!("Edited {path}.{note}\n{}", edited.remark))
    })
}

/// Creates or overwrites a file, for `write_file`.
pub fn write(area: &mut WorkArea, path: &str, content: &str) -> Result<Answer> {
    apply_change(area, |area| {
        let real_path = resolve_editable(area, path)?;
        let new_contents = if area.files.is_absent(&real_path) {
            content.into()
        } else {
            let old_contents = area.files.read(&real_path, MAX_FILE_BYTES)?;
            edit::rewrite(&old_contents, content)?
        };

        // Git refuses some names that the file system accepts, so try the name in a tree first.
        let entry = area.draft.tree.write_blob(&new_contents, TreeEntry::FILE)?;
        area.draft
            .tree
            .with_changes([(real_path.clone(), Some(entry))])?;

        area.files.write(&real_path, &new_contents)?;
        area.draft.track(real_path);

        let line_count = text::pluralize(content.lines().count(), "line");
        Ok(format!("Wrote {path} ({line_count})."))
    })
}

/// Deletes a file, for `delete_file`. Of a symbolic link, it deletes the link and not the target.
pub fn delete(area: &mut WorkArea, path: &str) -> Result<Answer> {
    apply_change(area, |area| {
        let real_path = area.files.resolve_no_follow(path)?;
        area.draft.check_editable(&real_path)?;
        let copy = &mut area.testbed.wait(area.progress)?.copy;
        let before = area.draft.inventory(copy);
        area.files.delete(&real_path)?;

        // If a command has copied the file, deleting the original completes a move.
        let new_files = new_files::sort_out(area.draft, area.base, copy, &before, true)?;
        ensure!(new_files.refusals.is_empty(), new_files.refusals.join("\n"));
        // The model means this file to be gone, so no later file is taken for it.
        area.draft.removed_files.remove(&real_path);

        Ok(match list_paths(&new_files.moved) {
            Some(new_path) => format!("Deleted {path}. Its copy {new_path} is now in the patch."),
            None => format!("Deleted {path}."),
        })
    })
}

/// Adds files that a command created to the patch. If one of them cannot be added, none is.
///
/// A folder stands for the left-out files in it, but for ignored files, backups and credentials.
pub fn add_to_patch(area: &mut WorkArea, paths: &[String]) -> Result<Answer> {
    apply_change(area, |area| {
        let mut real_paths = Vec::new();
        for path in paths.iter().filter(|path| !path.is_empty()) {
            let real_path = area.files.resolve_no_follow(path)?;

            let left_out_files = area.draft.left_out_files.iter();
            let mut files: Vec<PathBuf> = left_out_files
                .filter(|file| file.starts_with(&real_path))
                .filter(|file| !area.draft.ignore_rules.ignores(file) && !is_local_only(file))
                .cloned()
                .collect();
            if let Some(file) = files.iter().find(|file| area.files.is_absent(file)) {
                bail!(
                    "{} is gone, as new files do not outlast the checks, the final test run or a \
                     restart. Make it again, or name only files that exist",
                    file.display()
                );
            }
            // If the step stayed open, the model may name a folder that it has kept already.
            let mut paths_in_patch = area.draft.tree.files().keys();
            let is_kept = paths_in_patch
                .any(|file| file.starts_with(&real_path) && area.base.entry(file).is_none());
            if files.is_empty() && !is_kept {
                files.push(real_path);
            }

            for file in files {
                // Reading proves that the path leads to a file that exists and is not too large.
                let target = area.files.resolve(&file.to_string_lossy())?;
                area.files.read(&target, MAX_FILE_BYTES)?;

                area.draft.check_editable(&file)?;
                real_paths.push(file);
            }
        }

        for real_path in real_paths {
            area.draft.track(real_path);
        }
        Ok(String::new())
    })
}

/// Lets `change` alter the private copy, and takes the result into the patch.
///
/// An error from `change` is the model's mistake. A syntax error that the change introduces is
/// reported in the answer, but the change stays.
fn apply_change(
    area: &mut WorkArea,
    change: impl FnOnce(&mut WorkArea) -> Result<String>,
) -> Result<Answer> {
    // The base's tests may still be running in the copy.
    area.testbed.wait(area.progress)?;

    let previous_tree = area.draft.tree.clone();
    let answer = to_answer(change(area));

    let testbed = area.testbed.wait(area.progress)?;
    area.draft.absorb_changes(&mut testbed.copy)?;

    Ok(answer.map(|output| {
        let mut output = output.trim_end().to_owned();
        for path in previous_tree.changed_paths(&area.draft.tree) {
            output.extend(describe_new_syntax_error(area, &path));
        }
        output
    }))
}

/// Describes the first syntax error in the patched version of a file, if it has one.
fn describe_new_syntax_error(area: &WorkArea, path: &Path) -> Option<String> {
    // A grammar can lag behind its language, so a file that did not parse on the base is not
    // judged.
    if syntax_error_line(area.base, path).is_some() {
        return None;
    }

    let line = syntax_error_line(&area.draft.tree, path)?;
    let name = path.to_str()?;
    let start_line = line.saturating_sub(LINES_BEFORE_SYNTAX_ERROR);
    let end_line = line + LINES_AFTER_SYNTAX_ERROR;
    let excerpt = read::read_file(area.files, name, Some(start_line), Some(end_line)).ok()?;
    Some(format!(
        "\nBut {name} now has a syntax error near line {line}:\n{excerpt}"
    ))
}

fn syntax_error_line(tree: &Tree, path: &Path) -> Option<usize> {
    let contents = tree.read(path, MAX_PARSED_BYTES)?;
    first_syntax_error(path, &contents)
}

/// Follows the symbolic links in `path`, and checks that the patch may change where it leads.
fn resolve_editable(area: &mut WorkArea, path: &str) -> Result<PathBuf> {
    let real_path = area.files.resolve(path)?;
    area.draft.check_editable(&real_path)?;
    Ok(real_path)
}
