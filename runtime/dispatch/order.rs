//! One run in a process of its own, so that its memory goes with it and its crash is not the server's.
//!
//! The process reads its [`Order`] as one line of standard input, and stops when that input closes. So it
//! also stops when the server is killed.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::Flags;
use crate::run::Request;

const FORMAT_VERSION: u32 = 1;

/// The ledger stores this, so a change must keep old ones readable.
#[derive(Serialize, Deserialize)]
pub struct Order {
    version: u32,
    pub run_id: String,
    pub request: Request,
    pub flags: Flags,
    pub approved: bool,
    /// Of this start. A later one takes the run over.
    pub turn: i64,
}

impl Order {
    pub fn new(run_id: String, request: Request, flags: Flags) -> Self {
        Self {
            version: FORMAT_VERSION,
            run_id,
            request,
            flags,
            approved: false,
            turn: 0,
        }
    }

    pub fn parse(text: &str) -> Result<Self> {
        let order: Value = serde_json::from_str(text).context("cannot read the order")?;
        ensure!(
            order["version"] == FORMAT_VERSION,
            "the order has version {}; upgrade Patchproof",
            order["version"]
        );
        serde_json::from_value(order).context("cannot read the order")
    }
}

/// How to start this executable so that it takes an order.
pub struct Launcher {
    pub program: PathBuf,
    pub arguments: Vec<String>,
}

pub struct Work(Child);

/// The run goes on for as long as this exists.
pub struct Lifeline(#[expect(dead_code, reason = "it is held to be dropped")] ChildStdin);

impl Launcher {
    pub fn start(&self, order: &Order) -> Result<(Work, Lifeline)> {
        #[expect(
            clippy::disallowed_methods,
            reason = "this is our own program, not a repository's"
        )]
        let mut command = Command::new(&self.program);
        // In a group of its own, Ctrl-C reaches it only through the server, which then knows why it stopped.
        command
            .args(&self.arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .process_group(0);
        let mut child = command.spawn().context("cannot start a worker")?;
        let mut input = child.stdin.take().context("the worker has no input")?;
        // A worker that has died already is found out by waiting for it.
        let _ = writeln!(input, "{}", serde_json::to_string(order)?);
        Ok((Work(child), Lifeline(input)))
    }
}

impl Work {
    /// The object that `run --json` prints, unless the process died.
    pub fn outcome(self) -> Option<Value> {
        serde_json::from_slice(&self.0.wait_with_output().ok()?.stdout).ok()
    }
}
