//! The host's imports where there is no host: in unit tests, which run as native code. Each test
//! has its own thread, and so its own repository.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::tool_bindings::patchproof::skill as imported;

pub(crate) type Commands = Box<dyn Fn(&[String]) -> process::Finished>;

thread_local! {
    pub(crate) static FILES: RefCell<BTreeMap<String, Vec<u8>>> = RefCell::default();
    pub(crate) static COMMANDS: RefCell<Option<Commands>> = RefCell::default();
    pub(crate) static SITUATION: RefCell<Option<run::Situation>> = RefCell::default();
}

pub(crate) mod repo {
    use globset::{GlobBuilder, GlobSet};

    use super::FILES;

    pub fn find(globs: &[String]) -> Vec<String> {
        let globs = globs
            .iter()
            .filter_map(|glob| GlobBuilder::new(glob).literal_separator(true).build().ok());
        let globs = GlobSet::new(globs).unwrap_or_else(|_| GlobSet::empty());
        FILES.with_borrow(|files| {
            files
                .keys()
                .filter(|path| globs.is_match(path))
                .cloned()
                .collect()
        })
    }

    /// The contents of each path, in order.
    pub fn read(paths: &[String]) -> Vec<Option<Vec<u8>>> {
        FILES.with_borrow(|files| paths.iter().map(|path| files.get(path).cloned()).collect())
    }
}

/// Messages for the person who debugs the plugin.
pub mod log {
    pub fn write(message: &str) {
        eprintln!("{message}");
    }
}

/// The host's tree-sitter grammars. A unit test has none, so try queries with `patchproof skills check`.
pub mod syntax {
    pub use crate::bindings::patchproof::skill::syntax::Capture;

    pub fn query(language: &str, _source: &str, _query: &str) -> Result<Vec<Vec<Capture>>, String> {
        Err(format!("a unit test has no grammar for {language}"))
    }
}

/// Facts about the run. A unit test sets them with `testing::situation`.
pub mod run {
    pub use super::imported::run::{Comment, Issue, Plan, Situation, Stage, Status};

    pub fn current() -> Situation {
        super::SITUATION
            .with_borrow(Clone::clone)
            .unwrap_or_else(|| {
                let issue = Issue {
                    number: None,
                    title: String::new(),
                    body: String::new(),
                    comments: Vec::new(),
                };
                Situation {
                    stage: Stage::ExecuteStep,
                    issue,
                    plan: None,
                    status: None,
                }
            })
    }
}

/// Changes the patch. In a unit test it changes the files of `testing::repository`.
pub mod edit {
    use super::FILES;

    pub fn replace(path: &str, old: &str, new: &str) -> Result<String, String> {
        let text = crate::repo::text("", path).ok_or_else(|| format!("{path} does not exist"))?;
        match text.matches(old).count() {
            1 => write(path, &text.replace(old, new)),
            count => Err(format!("that text occurs {count} times in {path}")),
        }
    }

    pub fn write(path: &str, contents: &str) -> Result<String, String> {
        FILES.with_borrow_mut(|files| files.insert(path.into(), contents.into()));
        Ok(format!("Wrote {path}."))
    }

    pub fn delete(path: &str) -> Result<String, String> {
        let removed = FILES.with_borrow_mut(|files| files.remove(path));
        removed
            .map(|_| format!("Deleted {path}."))
            .ok_or_else(|| format!("{path} does not exist"))
    }
}

/// Runs commands in the sandbox. A unit test answers them with `testing::commands`.
pub mod process {
    pub use super::imported::process::Finished;

    pub fn run(command: &[String]) -> Result<Finished, String> {
        let finished =
            super::COMMANDS.with_borrow(|answer| answer.as_ref().map(|answer| answer(command)));
        finished.ok_or_else(|| "this test has not called testing::commands".into())
    }
}
