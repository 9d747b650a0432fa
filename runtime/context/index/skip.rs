//! Which files are not worth ranking. docs/locating.md states these limits.

pub const LARGEST_FILE: usize = 1 << 20;
/// How much of a file's start is looked at for a NUL, and for a generator's mark.
const BINARY_SAMPLE: usize = 8000;
const MARK_SAMPLE: usize = 600;
/// A file of at least `SMALLEST_MINIFIED` bytes whose lines are longer than this on average is minified.
const LONGEST_AVERAGE_LINE: usize = 300;
const SMALLEST_MINIFIED: usize = 2000;

pub fn by_name(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_lock = [".lock", "-lock.json", "-lock.yaml", ".sum"]
        .iter()
        .any(|ending| name.ends_with(ending));
    is_lock
        || name.contains(".min.")
        || name.ends_with(".map")
        || path.split('/').any(|part| part == "node_modules")
}

pub fn by_contents(contents: &[u8]) -> bool {
    let start = |length: usize| &contents[..contents.len().min(length)];
    let lines = || contents.iter().filter(|byte| **byte == b'\n').count() + 1;
    start(BINARY_SAMPLE).contains(&0)
        || contents.len() >= SMALLEST_MINIFIED && contents.len() > LONGEST_AVERAGE_LINE * lines()
        || is_marked_generated(&String::from_utf8_lossy(start(MARK_SAMPLE)).to_ascii_lowercase())
}

/// Only a comment counts, as a generator's own source holds the mark in a string.
fn is_marked_generated(start: &str) -> bool {
    let comments: String = start
        .lines()
        .filter(|line| line.trim_start().starts_with(['/', '#', '*', '<', '-']))
        .collect();
    let says = |any: &[&str]| any.iter().any(|words| comments.contains(words));
    says(&["@generated"])
        || says(&["generated"])
            && says(&["file", "code", "auto"])
            && says(&["do not edit", "do not modify"])
}
