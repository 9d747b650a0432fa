//! Starts a run in a child process, so that its memory is freed when it ends and a crash cannot
//! take the server down.
//!
//! The child reads its request as one line of standard input, and prints its outcome as JSON. It
//! stops when its input is closed, so it also stops when the server is killed.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use super::outcome::ProcessOutcome;
use super::queued_request::QueuedRequest;

/// The command that starts this executable as a run's process.
pub struct Launcher {
    pub program: PathBuf,
    pub arguments: Vec<String>,
}

/// A child process that is working on a run. Dropping this asks the process to stop.
pub struct RunProcess {
    /// This is `None` once the process has been asked to stop.
    input: Option<ChildStdin>,
    /// One message arrives here, when the process has exited.
    exit: Receiver<Option<ProcessOutcome>>,
}

pub enum ProcessState {
    Running,
    /// There is no outcome if the process died before it printed one.
    Exited(Option<ProcessOutcome>),
}

impl RunProcess {
    pub fn start(launcher: &Launcher, request: &QueuedRequest) -> Result<Self> {
        #[expect(
            clippy::disallowed_methods,
            reason = "this is our own program, not a repository's"
        )]
        let mut command = Command::new(&launcher.program);
        command
            .args(&launcher.arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        // In a separate process group, the child does not get the terminal's Ctrl-C. The server
        // stops it instead, and so knows why it stopped.
        command.process_group(0);

        let mut child = command.spawn().context("cannot start a worker")?;
        let mut input = child.stdin.take().context("the worker has no input")?;
        let request_json = serde_json::to_string(request)?;
        // This fails if the child has died already, which waiting for it will show.
        let _ = writeln!(input, "{request_json}");

        let (exit_sender, exit) = mpsc::channel();
        thread::spawn(move || exit_sender.send(wait_for_outcome(child)));
        Ok(Self {
            input: Some(input),
            exit,
        })
    }

    /// Waits for the process to exit, for at most `timeout`.
    pub fn wait(&self, timeout: Duration) -> ProcessState {
        match self.exit.recv_timeout(timeout) {
            Ok(outcome) => ProcessState::Exited(outcome),
            Err(RecvTimeoutError::Disconnected) => ProcessState::Exited(None),
            Err(RecvTimeoutError::Timeout) => ProcessState::Running,
        }
    }

    /// Closes the process's input, which interrupts its run.
    pub fn ask_to_stop(&mut self) {
        drop(self.input.take());
    }
}

fn wait_for_outcome(child: Child) -> Option<ProcessOutcome> {
    let output = child.wait_with_output().ok()?;
    serde_json::from_slice(&output.stdout).ok()
}
