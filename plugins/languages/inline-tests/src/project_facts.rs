//! Keeps what was learned from a project's other files, so that a large patch reads them only once.

use std::cell::OnceCell;

/// What the files of one project say about its tests. Each fact is read when it is first needed.
#[derive(Default)]
pub struct ProjectFacts<'a> {
    pub root: &'a str,
    pub(crate) mentions_doctest: OnceCell<bool>,
    /// These lines of Rust may include a file as documentation.
    pub(crate) documentation_lines: OnceCell<Vec<String>>,
    /// CMake builds its test programs from these files.
    pub(crate) test_program_sources: OnceCell<Vec<String>>,
    /// CMake's tests run the scripts whose paths end with one of these.
    pub(crate) test_script_endings: OnceCell<Vec<String>>,
}

impl<'a> ProjectFacts<'a> {
    pub fn new(root: &'a str) -> Self {
        Self {
            root,
            ..Self::default()
        }
    }
}
