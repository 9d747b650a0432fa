//! Works out which targets hold the selected tests.
//!
//! The packages are never narrowed. Cargo unifies the features of the packages that a command
//! names, so `--package` would build the dependencies again, and could change what they do.

use std::collections::BTreeSet;

use patchproof_sdk::runner::Selection;
use patchproof_sdk::script::selected_files;
use patchproof_sdk::{path, repo};

use crate::targets::{self, LIBRARY_FLAG, Target};
use crate::{packages, test_name};

/// A file without any of these has no doctest.
const DOCTEST_MARKERS: &[&str] = &[
    "```",
    "~~~",
    "///     ",
    "//!     ",
    "/**",
    "/*!",
    "include_str!",
];

/// The part of the workspace's tests that covers a selection.
#[derive(Default)]
pub struct Subset {
    /// These choose the targets. There are none if the tree lacks all of the selected files.
    pub target_flags: BTreeSet<String>,
    /// Every selected test has one of these in its name. If there are none, it may have any name.
    pub filters: BTreeSet<String>,
    /// These filters choose the doctests. If there are none, no doctest is selected.
    pub doctest_filters: BTreeSet<String>,
}

/// Returns `None` if all targets must run, as when it is unclear which of them holds a file.
pub fn subset(root: &str, selection: &Selection) -> Option<Subset> {
    let sources = repo::find(root, &["**/*.rs"]);
    let files = existing_files(root, selection, &sources)?;
    let packages = packages::read_all(root);
    let targets_of = |package| targets::of(package, &sources);
    let targets: Vec<Target> = packages.iter().flat_map(targets_of).collect();

    let mut subset = Subset::default();
    let mut needs_every_name = false;
    for file in &files {
        let holders: Vec<&Target> = targets
            .iter()
            .filter(|target| holds(target, file))
            .collect();
        if holders.is_empty() {
            return None;
        }
        for target in holders {
            subset.target_flags.insert(target.flag.clone());
            match module_filter(target, file) {
                Some(filter) => _ = subset.filters.insert(filter),
                None => needs_every_name = true,
            }
            if target.is_doctested {
                subset
                    .doctest_filters
                    .extend(doctest_filter(file, selection));
            }
        }
    }
    if needs_every_name {
        subset.filters.clear();
    }

    // A flag overrides `test = false` and `doctest = false`, in every package that it fits.
    let has_doctests = !subset.doctest_filters.is_empty();
    let would_run_wrongly = |target: &Target| {
        let is_wrong_for_doctests =
            has_doctests && target.flag == LIBRARY_FLAG && !target.is_doctested;
        subset.target_flags.contains(&target.flag) && (!target.is_tested || is_wrong_for_doctests)
    };
    (!targets.iter().any(would_run_wrongly)).then_some(subset)
}

/// Returns the selected files that this tree has, with the Rust files of each selected folder.
fn existing_files(root: &str, selection: &Selection, sources: &[String]) -> Option<Vec<String>> {
    let mut files = Vec::new();
    for selected_path in selected_files(root, selection)? {
        let selected_path = path::resolve(root, &selected_path)?;
        // Older versions of Cargo give a doctest's file without its package's folder.
        if matches!(selection, Selection::Named(_)) || repo::text("", &selected_path).is_some() {
            files.push(selected_path);
        } else {
            let is_inside = |file: &&String| path::relative(&selected_path, file).is_some();
            files.extend(sources.iter().filter(is_inside).cloned());
        }
    }
    let is_source = |file: &String| sources.binary_search(file).is_ok();
    files.iter().all(is_source).then_some(files)
}

/// Tells whether `file` is the target's first file, or lies in a module that this declares.
fn holds(target: &Target, file: &str) -> bool {
    let top_module = module_path(target, file).and_then(|modules| modules.first().copied());
    file == target.crate_root || top_module.is_some_and(|name| declares(&target.crate_root, name))
}

/// Returns the modules that would lead from the target's first file to `file`.
fn module_path<'a>(target: &Target, file: &'a str) -> Option<Vec<&'a str>> {
    let (crate_folder, _) = path::split(&target.crate_root);
    let file = path::relative(crate_folder, file)?;
    let module = file.strip_suffix("/mod.rs").or(file.strip_suffix(".rs"))?;
    Some(module.split('/').collect())
}

/// Returns the start of the names of the file's tests, if each module on the way is declared.
fn module_filter(target: &Target, file: &str) -> Option<String> {
    if file == target.crate_root || !target.uses_libtest {
        return None;
    }
    let modules = module_path(target, file)?;
    let mut folder = path::split(&target.crate_root).0.to_owned();
    let mut parent_files = vec![target.crate_root.clone()];
    for module in &modules {
        parent_files
            .iter()
            .find(|parent| declares(parent, module))?;
        folder = path::join(&folder, module);
        parent_files = vec![format!("{folder}.rs"), format!("{folder}/mod.rs")];
    }
    Some(format!("{}::", modules.join("::")))
}

fn declares(file: &str, module: &str) -> bool {
    let source = repo::text("", file).unwrap_or_default();
    source.contains(&format!("mod {module};")) || source.contains(&format!("mod {module} {{"))
}

/// Returns the filter for the doctests in `file`, if any of them is selected.
fn doctest_filter(file: &str, selection: &Selection) -> Option<String> {
    let is_selected = if let Selection::Named(tests) = selection {
        let mut tests = tests.iter();
        tests.any(|test| test.file == file && test_name::is_doctest(&test.name))
    } else {
        let source = repo::text("", file)?;
        DOCTEST_MARKERS.iter().any(|marker| source.contains(marker))
    };
    is_selected.then(|| path::split(file).1.to_owned())
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::runner::TestName;
    use patchproof_sdk::testing::repository;

    use super::*;
    use crate::arguments::tests::words;

    const MANIFEST: &str = "package.name = 'calc'\n[[test]]\nname = 'ui'\npath = 'checks/run.rs'";
    const FILES: &[(&str, &str)] = &[
        ("calc/Cargo.toml", MANIFEST),
        ("calc/README.md", "```"),
        ("calc/checks/run.rs", ""),
        ("calc/examples/demo.rs", ""),
        ("calc/src/lib.rs", "pub mod sums;\nmod documented;"),
        ("calc/src/main.rs", "mod cli;"),
        ("calc/src/cli.rs", ""),
        ("calc/src/documented.rs", "/// ```"),
        ("calc/src/included.rs", ""),
        (
            "calc/src/sums/mod.rs",
            "mod small;\n#[path = 'moved.rs'] mod tests;",
        ),
        ("calc/src/sums/moved.rs", ""),
        ("calc/src/sums/small.rs", ""),
        ("calc/tests/a.rs", "mod common;"),
        ("calc/tests/b/main.rs", ""),
        ("calc/tests/c.rs", "mod common;"),
        ("calc/tests/common/mod.rs", ""),
    ];

    fn describe(selection: &Selection) -> String {
        let Some(subset) = subset("", selection) else {
            return "all".into();
        };
        let parts = [subset.target_flags, subset.filters, subset.doctest_filters];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn files_select_their_targets_and_modules_or_else_everything() {
        repository(FILES);
        for (files, expected) in [
            ("calc/tests/a.rs calc/tests/gone.rs", "--test=a"),
            ("calc/tests/gone.rs calc/gone", ""),
            ("calc/tests", "--test=a --test=b --test=c"),
            ("calc/tests/common/mod.rs", "--test=a --test=c common::"),
            ("calc/checks/run.rs", "--test=ui"),
            (
                "calc/src/sums/small.rs calc/src/cli.rs",
                "--bin=calc --lib cli:: sums::small::",
            ),
            ("calc/src/sums/small.rs calc/src/lib.rs", "--lib"),
            ("calc/src/sums/moved.rs", "--lib"),
            ("calc/src/documented.rs", "--lib documented:: documented.rs"),
            ("calc/src/included.rs", "all"),
            ("calc/src/../README.md", "all"),
            ("calc/examples/demo.rs", "all"),
        ] {
            assert_eq!(
                describe(&Selection::Files(words(files))),
                expected,
                "{files}"
            );
        }
    }

    #[test]
    fn a_name_brings_doctests_only_if_it_is_one() {
        repository(FILES);
        let file = "calc/src/documented.rs";
        for (file, name, expected) in [
            (file, "tests::adds", "--lib documented::"),
            (
                file,
                "calc/src/documented.rs - add",
                "--lib documented:: documented.rs",
            ),
            ("src/documented.rs", "src/documented.rs - add", "all"),
        ] {
            let test = TestName {
                file: file.into(),
                name: name.into(),
                except: Vec::new(),
            };
            assert_eq!(describe(&Selection::Named(vec![test])), expected);
        }
    }

    #[test]
    fn no_flag_turns_on_the_tests_that_another_package_has_turned_off() {
        for (key, file) in [
            ("test", "calc/src/lib.rs"),
            ("doctest", "calc/src/documented.rs"),
        ] {
            let manifest = format!("package.name = 'ffi'\nlib.{key} = false");
            let other = [("ffi/Cargo.toml", &*manifest), ("ffi/src/lib.rs", "")];
            repository(&[FILES, &other].concat());

            assert_eq!(describe(&Selection::Files(words(file))), "all");
        }
    }
}
