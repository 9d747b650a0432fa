//! The client for GitHub's API.
//!
//! `transport` sends one request, `apps` gets a GitHub App's tokens, and `client` builds [`GitHub`]
//! on those two. `response` interprets the answers. Each other file adds the methods for one REST
//! resource to `GitHub`, and `graphql` adds those that REST lacks.

mod apps;
mod check_runs;
mod checks;
mod client;
mod comments;
mod git_database;
mod graphql;
mod issues;
mod job_logs;
mod pulls;
mod repos;
mod response;
mod reviews;
mod rulesets;
mod transport;
mod users;

pub use client::GitHub;
pub use response::Refusal;
