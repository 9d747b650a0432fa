//! A fake GitHub with one repository, `octo/calc`, and one issue, number 42.
//!
//! It serves the REST API under `/api/v3`, a little GraphQL, and real git over HTTP. The first pull
//! request that is opened gets the number 43.

mod app;
mod check_runs;
mod fake;
mod git_database;
mod git_http;
mod graphql;
mod pulls;
mod pushes;
mod responses;
mod reviews;
mod rulesets;
mod state;

pub use app::TOKEN;
pub use fake::FakeGitHub;
pub use pushes::PushRefusal;
pub use rulesets::Ruleset;
pub use state::InjectedResponse;
