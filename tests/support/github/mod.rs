//! A fake GitHub with one repository, `octo/calc`, and one issue, number 42.
//!
//! It serves the REST API under `/api/v3`, and real git over HTTP. The first pull request that is
//! opened gets the number 43.

mod app;
mod fake;
mod git_http;
mod pulls;
mod responses;
mod reviews;
mod state;

pub use app::TOKEN;
pub use fake::FakeGitHub;
pub use state::InjectedResponse;
