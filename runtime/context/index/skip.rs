//! Decides which files are not worth indexing. `docs/locating.md` states these limits for users.

pub const MAX_FILE_BYTES: usize = 1 << 20;
/// A file is binary if it has a NUL within this many bytes of its start.
const BINARY_SAMPLE_BYTES: usize = 8000;
/// A comment that marks a file as generated counts within this many bytes of its start.
const HEADER_BYTES: usize = 600;
/// A file is minified if it has at least `MIN_MINIFIED_BYTES`, in lines that are longer than
/// `MAX_AVERAGE_LINE_BYTES` on average.
const MIN_MINIFIED_BYTES: usize = 2000;
const MAX_AVERAGE_LINE_BYTES: usize = 300;

const LOCK_FILE_ENDINGS: [&str; 4] = [".lock", "-lock.json", "-lock.yaml", ".sum"];
/// The characters with which a comment's line starts in most languages.
const COMMENT_STARTS: [char; 5] = ['/', '#', '*', '<', '-'];

/// Whether the path is that of a lock file, a minified file, a source map or an installed package.
pub fn is_skipped_by_path(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);

    let is_lock_file = LOCK_FILE_ENDINGS
        .iter()
        .any(|ending| name.ends_with(ending));
    let is_bundler_output = name.contains(".min.") || name.ends_with(".map");
    let is_installed_package = path.split('/').any(|part| part == "node_modules");
    is_lock_file || is_bundler_output || is_installed_package
}

/// Whether the contents are binary, minified or generated.
pub fn is_skipped_by_contents(contents: &[u8]) -> bool {
    is_binary(contents) || is_minified(contents) || is_marked_as_generated(contents)
}

fn is_binary(contents: &[u8]) -> bool {
    first_bytes(contents, BINARY_SAMPLE_BYTES).contains(&0)
}

fn is_minified(contents: &[u8]) -> bool {
    if contents.len() < MIN_MINIFIED_BYTES {
        return false;
    }
    let line_count = contents.iter().filter(|byte| **byte == b'\n').count() + 1;
    contents.len() > MAX_AVERAGE_LINE_BYTES * line_count
}

/// Only comments count, because the source of a generator has the same words in a string.
fn is_marked_as_generated(contents: &[u8]) -> bool {
    let header = String::from_utf8_lossy(first_bytes(contents, HEADER_BYTES)).to_ascii_lowercase();
    let comments: String = header
        .lines()
        .filter(|line| line.trim_start().starts_with(COMMENT_STARTS))
        .collect();
    if comments.contains("@generated") {
        return true;
    }

    // A comment may say that something else is generated, such as ids, so the word is not enough.
    let contains_any = |phrases: &[&str]| phrases.iter().any(|phrase| comments.contains(phrase));
    comments.contains("generated")
        && contains_any(&["file", "code", "auto"])
        && contains_any(&["do not edit", "do not modify"])
}

fn first_bytes(contents: &[u8], limit: usize) -> &[u8] {
    &contents[..contents.len().min(limit)]
}
