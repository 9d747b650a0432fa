//! One command, what it may reach, and how it ended.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// What a command may reach besides the system's folders.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Access {
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    pub network: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    /// A program and its arguments.
    pub command: Vec<String>,
    pub folder: PathBuf,
    /// The whole environment. Nothing is inherited.
    pub variables: BTreeMap<String, String>,
    pub access: Access,
    pub timeout: Duration,
    /// How many bytes of output to keep, half from each end.
    pub output_limit: usize,
    /// Lines that match are all kept, and the limit holds for each stretch between them.
    #[serde(skip)]
    pub result_lines: Option<regex::bytes::Regex>,
}

#[derive(Debug, Clone)]
pub struct Finished {
    /// `None` if it was stopped at its deadline. A signal gives 128 plus its number.
    pub status: Option<i32>,
    /// Both ends of standard output and error.
    pub output: String,
    pub last_result_line: Option<SystemTime>,
}

impl Job {
    /// A short command of our own that reaches nothing.
    pub(super) fn bare(command: Vec<String>) -> Self {
        let (variables, access, timeout) =
            (BTreeMap::new(), Access::default(), Duration::from_secs(60));
        Self {
            command,
            folder: "/".into(),
            variables,
            access,
            timeout,
            output_limit: 2000,
            result_lines: None,
        }
    }
}
