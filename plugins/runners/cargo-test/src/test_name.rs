//! Interprets the names that libtest gives to tests.
//!
//! An ordinary test is named by its module path, as in `sums::tests::adds`. A doctest is named by
//! its file, item and line, as in `src/lib.rs - add (line 95)`.

use patchproof_sdk::path;

const DOCTEST_LINE_PREFIX: &str = " (line ";

/// Tells whether a name, with or without its line number, is that of a doctest.
pub fn is_doctest(name: &str) -> bool {
    // A doctest in the crate's top comment has no item, so its name ends with the dash.
    name.contains(".rs - ") || name.contains(".md - ") || name.ends_with(" -")
}

/// Returns a doctest's name without its line number, or `None` if the name has none.
pub fn strip_doctest_line(name: &str) -> Option<&str> {
    let (file_and_item, _) = name.split_once(DOCTEST_LINE_PREFIX)?;
    Some(file_and_item)
}

/// Removes a suffix such as ` - compile fail`, which a doctest's name has only in its result line.
pub fn without_doctest_suffix(name: &str) -> &str {
    match name.rfind(") - ") {
        Some(offset) => &name[..=offset],
        None => name,
    }
}

/// Tells whether a name in a result line is that of a doctest which is marked `no_run`.
pub fn is_only_compiled(name: &str) -> bool {
    name.ends_with(") - compile")
}

/// Returns the line number in a doctest's name.
pub fn doctest_line(name: &str) -> Option<u32> {
    let (_, rest) = name.split_once(DOCTEST_LINE_PREFIX)?;
    rest.split(')').next()?.parse().ok()
}

/// Returns a command-line filter that selects the test. It is a single word, because rustdoc splits
/// its arguments at spaces. For a doctest, it is the name of the file.
pub fn filter_for(name: &str) -> &str {
    let first_word = name.split(' ').next().unwrap_or(name);
    if is_doctest(name) {
        let (_, file_name) = path::split(first_word);
        file_name
    } else {
        first_word
    }
}
