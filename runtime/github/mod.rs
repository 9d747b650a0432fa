//! GitHub: naming things on it, its API, and the text that comes from and goes to it.

mod api;
mod app;
mod checks;
mod comments;
mod feedback;
pub mod inert;
mod issue;
mod pulls;
mod reference;
mod repository;
mod response;
mod visible;
mod webhook;

pub use api::{Access, GitHub};
pub use app::App;
pub use comments::Thread;
pub use feedback::{Feedback, Origin};
pub use issue::Issue;
pub use pulls::{NewPullRequest, PullRequest, closed_issues};
pub use reference::{IssueReference, RepoName};
pub use repository::Repository;
pub use visible::visible_text;
pub use webhook::{BRANCH_PREFIX, Summons, Trigger};
