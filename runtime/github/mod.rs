//! GitHub: naming things on it, its API, and the text that comes from and goes to it.

mod api;
mod comments;
pub mod inert;
mod issue;
mod pulls;
mod reference;
mod repository;
mod visible;

pub use api::{Access, GitHub};
pub use issue::Issue;
pub use pulls::NewPullRequest;
pub use reference::{IssueReference, RepoName};
pub use visible::visible_text;
