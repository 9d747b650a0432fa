//! Works out which source file a test is in, since libtest prints only the test's name.

use std::collections::BTreeSet;

use patchproof_sdk::path;
use patchproof_sdk::runner::{Case, Outcome};

use crate::test_name::strip_doctest_line;

/// The Cargo workspace whose tests were run.
pub struct Workspace<'a> {
    /// This is the repository's absolute path, as Cargo saw it.
    pub tree: &'a str,
    /// This is the workspace's folder within the repository.
    pub root: &'a str,
    pub source_files: BTreeSet<String>,
}

impl Workspace<'_> {
    /// Makes a case, without a message, for the test that libtest calls `test_name`.
    ///
    /// `crate_root` is the first source file of the test's executable, such as `src/lib.rs`.
    pub fn case(&self, crate_root: &str, test_name: &str, outcome: Outcome) -> Case {
        // A doctest's line changes with every edit above it, so it cannot be part of the id.
        if let Some(doctest_name) = strip_doctest_line(test_name) {
            let file = doctest_name.split(' ').next().unwrap_or_default();
            return Case {
                id: doctest_name.into(),
                file: path::join(self.root, file),
                name: doctest_name.into(),
                outcome,
                message: String::new(),
            };
        }

        let (file, name_in_file) = self.locate(crate_root, test_name);
        Case {
            id: format!("{crate_root}::{test_name}"),
            file,
            name: name_in_file.into(),
            outcome,
            message: String::new(),
        }
    }

    /// Follows a test's module path for as long as each module has a file. Returns the last such
    /// file and the rest of the path.
    fn locate<'n>(&self, crate_root: &str, test_name: &'n str) -> (String, &'n str) {
        let (crate_folder, _) = path::split(crate_root);
        let mut module_path = crate_folder.to_owned();
        let mut file = crate_root.to_owned();
        let mut name_in_file = test_name;

        while let Some((module, rest)) = name_in_file.split_once("::") {
            module_path = path::join(&module_path, module);
            let Some(module_file) = self.find_module_file(&module_path) else {
                break;
            };
            file = module_file;
            name_in_file = rest;
        }
        (file, name_in_file)
    }

    fn find_module_file(&self, module_path: &str) -> Option<String> {
        [format!("{module_path}.rs"), format!("{module_path}/mod.rs")]
            .into_iter()
            .find(|file| self.source_files.contains(file))
    }
}
