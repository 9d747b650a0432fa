//! The client for GitHub's REST API.
//!
//! `transport` sends one request, `apps` gets a GitHub App's tokens, and `client` builds [`GitHub`]
//! on those two. `response` interprets the answers. Each other file adds the methods for one REST
//! resource to `GitHub`.

mod apps;
mod checks;
mod client;
mod comments;
mod issues;
mod pulls;
mod repos;
mod response;
mod reviews;
mod transport;
mod users;

pub use client::GitHub;
