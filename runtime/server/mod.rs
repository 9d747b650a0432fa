//! The `serve` command: the REST API, GitHub's webhooks and the dashboard, over a queue of runs.
//! `docs/server.md` is its manual.
//!
//! `start` sets the server up, and `routes` leads each request through `middleware` to one of the
//! `handlers`. A request for a run goes into the ledger through `queue`. `workers` takes it from
//! there, unless a fleet does.

mod auth;
mod blocking;
mod cli_runs;
mod delivery_counts;
mod handlers;
mod lookup;
mod middleware;
mod oauth;
mod openapi;
mod queue;
mod reply;
mod request;
mod roots;
mod routes;
mod run_json;
mod sender_filter;
mod service;
mod start;
mod takeover;
mod totals;
mod workers;

pub use start::{Setup, serve};
