//! Uses Temporal to assign each queued run to a worker, and to another if that worker is lost.
//!
//! A server's `forwarder` starts a `workflow` for each run in the ledger's queue. The workflow
//! schedules `activities`, which a `worker` takes from its task queue. The main activity makes an
//! `attempt` at the run, in a child process.

mod activities;
mod attempt;
mod client;
mod forwarder;
mod payloads;
mod worker;
mod workflow;

pub use client::{check_connection, connect};
pub use forwarder::forward_commands;
pub use worker::run_worker;
