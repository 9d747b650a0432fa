//! An in-memory host for unit tests, which run as native code and so cannot call the real one.
//!
//! The state is thread-local. Each test runs on a separate thread, so tests cannot see each
//! other's files. The `testing` module fills the state in.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::tool_bindings::patchproof::skill as generated;

/// A test's function that takes a command and gives its result.
pub(crate) type CommandHandler = Box<dyn Fn(&[String]) -> process::Finished>;

thread_local! {
    /// The contents of the repository's files, by path.
    pub(crate) static FILES: RefCell<BTreeMap<String, Vec<u8>>> = RefCell::default();
    pub(crate) static COMMAND_HANDLER: RefCell<Option<CommandHandler>> = RefCell::default();
    pub(crate) static SITUATION: RefCell<Option<run::Situation>> = RefCell::default();
}

pub(crate) mod repo {
    use globset::{GlobBuilder, GlobSet};

    use super::FILES;

    /// Returns the sorted paths that match any of `globs`.
    pub fn find(globs: &[String]) -> Vec<String> {
        // As in the real host, a glob that does not parse matches nothing.
        let valid_globs = globs
            .iter()
            .filter_map(|glob| GlobBuilder::new(glob).literal_separator(true).build().ok());
        let matcher = GlobSet::new(valid_globs).unwrap_or_else(|_| GlobSet::empty());

        FILES.with_borrow(|files| {
            let matching_paths = files.keys().filter(|path| matcher.is_match(path));
            matching_paths.cloned().collect()
        })
    }

    /// Returns the contents of each path, in order, with `None` for a missing file.
    pub fn read(paths: &[String]) -> Vec<Option<Vec<u8>>> {
        FILES.with_borrow(|files| paths.iter().map(|path| files.get(path).cloned()).collect())
    }
}

/// Writes messages for the person who debugs the plugin.
pub mod log {
    /// Logs one message. `patchproof -v` shows it, and a unit test prints it to standard error.
    pub fn write(message: &str) {
        eprintln!("{message}");
    }
}

/// Gives access to the host's tree-sitter grammars.
///
/// A unit test has no grammars, so try your queries with `patchproof skills check`.
pub mod syntax {
    pub use crate::bindings::patchproof::skill::syntax::Capture;

    /// Runs a tree-sitter query and returns the captures of each match. In a unit test it always
    /// fails.
    pub fn query(language: &str, _source: &str, _query: &str) -> Result<Vec<Vec<Capture>>, String> {
        Err(format!("a unit test has no grammar for {language}"))
    }
}

/// Gives read-only facts about the run that the current call is part of.
pub mod run {
    use super::SITUATION;
    pub use super::generated::run::{Comment, Issue, Plan, Situation, Stage, Status};

    /// Returns the state of the run. A unit test sets it with `testing::situation`, and otherwise
    /// gets a run in the `ExecuteStep` stage with an empty issue.
    pub fn current() -> Situation {
        SITUATION
            .with_borrow(Clone::clone)
            .unwrap_or_else(default_situation)
    }

    fn default_situation() -> Situation {
        Situation {
            stage: Stage::ExecuteStep,
            issue: Issue {
                number: None,
                title: String::new(),
                body: String::new(),
                comments: Vec::new(),
            },
            plan: None,
            status: None,
        }
    }
}

/// Changes the patch. In a unit test it changes the files given to `testing::repository`.
///
/// Each function returns the message that the model would get for the same edit.
pub mod edit {
    use super::FILES;

    /// Replaces `old` with `new` in a file. It fails unless `old` occurs exactly once.
    pub fn replace(path: &str, old: &str, new: &str) -> Result<String, String> {
        let Some(bytes) = FILES.with_borrow(|files| files.get(path).cloned()) else {
            return Err(format!("{path} does not exist"));
        };
        let text = String::from_utf8_lossy(&bytes);
        match text.matches(old).count() {
            1 => write(path, &text.replace(old, new)),
            count => Err(format!("that text occurs {count} times in {path}")),
        }
    }

    /// Creates a file, or replaces its contents.
    pub fn write(path: &str, contents: &str) -> Result<String, String> {
        FILES.with_borrow_mut(|files| files.insert(path.into(), contents.into()));
        Ok(format!("Wrote {path}."))
    }

    /// Deletes a file. It fails if the file does not exist.
    pub fn delete(path: &str) -> Result<String, String> {
        match FILES.with_borrow_mut(|files| files.remove(path)) {
            Some(_) => Ok(format!("Deleted {path}.")),
            None => Err(format!("{path} does not exist")),
        }
    }
}

/// Runs commands in the sandbox.
pub mod process {
    use super::COMMAND_HANDLER;
    pub use super::generated::process::Finished;

    /// Runs `command`, which is a program followed by its arguments, and waits for it to end. In a
    /// unit test, the function given to `testing::commands` supplies the result.
    pub fn run(command: &[String]) -> Result<Finished, String> {
        COMMAND_HANDLER.with_borrow(|handler| match handler {
            Some(handler) => Ok(handler(command)),
            None => Err("this test has not called testing::commands".into()),
        })
    }
}
