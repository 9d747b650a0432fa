//! Describes one command to run, what it may reach, and how it ended.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// One command may use this much memory, unless the user says otherwise.
pub const DEFAULT_MEMORY_MIB: u32 = 4096;

const INTERNAL_JOB_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_INTERNAL_JOB_OUTPUT_BYTES: usize = 2000;

/// What a command may reach besides the system's folders, which every command can read.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Access {
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// At each of these writable paths, the command sees the folder that it maps to. Only a sandbox
    /// that [isolates commands](super::Sandbox::isolates_commands) can do that.
    pub substitutes: BTreeMap<PathBuf, PathBuf>,
    /// Whether the command shares the host's network.
    pub network: bool,
}

/// One command to run in the sandbox, with its environment and its limits.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    /// The program comes first, and then its arguments.
    pub command: Vec<String>,
    /// The command starts in this folder.
    pub folder: PathBuf,
    /// These are all of the command's environment variables. Nothing is inherited.
    pub variables: BTreeMap<String, String>,
    pub access: Access,
    pub timeout: Duration,
    /// This many bytes of output are kept, half from the start and half from the end.
    pub output_limit: usize,
    /// Lines that match this pattern report test results, so they are kept wherever they appear.
    /// `output_limit` then applies separately to the output between each two of them.
    #[serde(skip)]
    pub result_lines: Option<regex::bytes::Regex>,
}

impl Job {
    /// Makes a job for a short command of Patchproof's, which has no variables and no extra access.
    pub(super) fn internal(command: Vec<String>) -> Self {
        Self {
            command,
            folder: "/".into(),
            variables: BTreeMap::new(),
            access: Access::default(),
            timeout: INTERNAL_JOB_TIMEOUT,
            output_limit: MAX_INTERNAL_JOB_OUTPUT_BYTES,
            result_lines: None,
        }
    }
}

/// How a job ended, and what it printed.
#[derive(Debug, Clone)]
pub struct JobOutcome {
    /// This is the exit status, or `None` if the command was stopped at its deadline. A command
    /// that a signal killed has 128 plus the signal's number.
    pub status: Option<i32>,
    /// This is standard output and standard error together, cut to the job's `output_limit`.
    pub output: String,
    /// This is when the command last printed a line that matches the job's `result_lines`.
    pub last_result_time: Option<SystemTime>,
}
