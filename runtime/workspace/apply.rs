//! Applies a patch to a tree, with `git apply`. A series of commits is applied in order.

use std::fs;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use regex::Regex;

use super::git_program::{GitProgram, TemporaryIndex};
use super::tree::Tree;
use crate::input;
use crate::text::pattern;

static FILE_HEADER: LazyLock<Regex> = pattern!(r"(?m)^(diff --git|\+\+\+) ");
/// This captures the id of the version that a file had before the patch. A new file has only zeros.
static OLD_BLOB_ID: LazyLock<Regex> = pattern!(r"(?m)^index (0*[1-9a-f][0-9a-f]*)\.\.");
static SUBMODULE_CHANGE: LazyLock<Regex> =
    pattern!(r"(?mR)^(index \S+|\w[\w ]* mode) 160000$|^@@ -1 \+1 @@\r?\n-Subproject commit ");

/// Returns the tree that results from applying `patch` to `tree`.
///
/// The patch may be in any form that `git apply` or `git am` takes. An editor or a shell may have
/// saved it with a byte order mark, as UTF-16, or with CRLF line ends.
pub fn apply_patch(git: &GitProgram, tree: &Tree, patch: &[u8]) -> Result<Tree> {
    let mut patch = input::to_utf8_keeping_line_ends(patch);
    ensure!(
        !patch.starts_with(b"\x1b["),
        "it has colour codes, so write it again with --no-color"
    );
    // Pasting a patch, or keeping it in a shell variable, drops its last line end.
    if !patch.ends_with(b"\n") {
        patch.to_mut().push(b'\n');
    }
    if !has_crlf_in_headers(&patch) {
        return apply_series(git, tree, &patch);
    }

    // Some converters leave a line alone that ends in CRLF already. If the patched files have such
    // lines, the patch fits only as it is.
    apply_series(git, tree, &input::crlf_to_lf(&patch))
        .or_else(|error| apply_series(git, tree, &patch).map_err(|_| error))
        .context("it was saved with CRLF line ends, and fits neither with nor without them")
}

/// Git ends its own lines of a patch with LF, even if the lines of the patched file end in CRLF.
fn has_crlf_in_headers(patch: &[u8]) -> bool {
    let mut lines = patch.split(|byte| *byte == b'\n');
    let first_header = lines.find(|line| line.starts_with(b"diff ") || line.starts_with(b"@@ -"));
    first_header.is_some_and(|line| line.ends_with(b"\r"))
}

fn apply_series(git: &GitProgram, tree: &Tree, series: &[u8]) -> Result<Tree> {
    let index = TemporaryIndex::for_store(git, tree.objects())?;
    index.run(&["read-tree", &tree.id().to_string()], b"")?;

    let patches = split_series(&index, series)?;
    ensure!(!patches.is_empty(), "it changes no file");
    for (number, patch) in (1..).zip(&patches) {
        let result = apply_to_index(&index, patch);
        match patches.len() {
            1 => result?,
            count => result.with_context(|| format!("patch {number} of {count}"))?,
        }
    }
    tree.load_derived(index.write_tree()?)
}

/// Returns the patch of each mail that `git format-patch` wrote. Any other text is one patch.
fn split_series(index: &TemporaryIndex, series: &[u8]) -> Result<Vec<Vec<u8>>> {
    if !series.starts_with(b"From ") {
        return Ok(vec![series.into()]);
    }

    // These commands write their files to the index's folder. The mails are numbered from 0001.
    let output = index.run(&["mailsplit", "-b", "--keep-cr", "-o."], series)?;
    let mail_count: usize = String::from_utf8_lossy(&output.stdout).trim().parse()?;

    let mut patches = Vec::new();
    for number in 1..=mail_count {
        let mail = fs::read(index.folder().join(format!("{number:04}")))?;
        index.run(&["mailinfo", "-n", "message", "patch"], &mail)?;
        let patch = fs::read(index.folder().join("patch"))?;
        // A cover letter has no patch, and neither has an empty commit.
        if FILE_HEADER.is_match(&String::from_utf8_lossy(&patch)) {
            patches.push(patch);
        }
    }
    Ok(patches)
}

fn apply_to_index(index: &TemporaryIndex, patch: &[u8]) -> Result<()> {
    let text = String::from_utf8_lossy(patch);
    ensure!(
        !SUBMODULE_CHANGE.is_match(&text),
        "it moves a submodule, which only --head can test"
    );
    let mut arguments = vec!["apply", "--cached", "--whitespace=nowarn"];
    if has_context(patch) {
        let Err(error) = index.run(&arguments, patch) else {
            return Ok(());
        };
        // Git ties a hunk to the start or the end of a file if it was made there. With this flag,
        // it also finds the hunk's lines after the base has added others around them.
        arguments.push("--unidiff-zero");
        return index.run(&arguments, patch).map(drop).map_err(|_| error);
    }

    // A hunk with no context has only its line number, which is right only for the version of the
    // file that it was made from. So it is applied to that version, and the result is merged.
    arguments.extend(["--unidiff-zero", "--3way"]);
    index.run(&arguments, patch)?;

    // Where git lacks that version, it has fallen back on the line numbers.
    let mut old_ids = String::new();
    for line in OLD_BLOB_ID.captures_iter(&text) {
        old_ids += &format!("{}\n", &line[1]);
    }
    let look_up = ["cat-file", "--batch-check=%(objecttype)"];
    let output = index.run(&look_up, old_ids.as_bytes())?;
    let object_types = String::from_utf8_lossy(&output.stdout);
    ensure!(
        object_types.lines().all(|line| line == "blob"),
        "it has no lines of context, and was made from files that your clone lacks"
    );
    Ok(())
}

/// Whether any hunk has an unchanged line, which is not so in a patch from `git diff -U0`.
fn has_context(patch: &[u8]) -> bool {
    let lines = patch.split(|byte| *byte == b'\n');
    // The summary above the first hunk has lines that start with a space too.
    let hunk_lines = lines.skip_while(|line| !line.starts_with(b"@@ -"));
    let first_bytes: Vec<_> = hunk_lines.map(|line| line.first().copied()).collect();
    first_bytes
        .windows(2)
        .any(|pair| matches!(pair, [Some(b'@' | b'+' | b'-'), Some(b' ')]))
}
