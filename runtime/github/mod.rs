//! GitHub: the things on it, the text that comes from and goes to it, and its REST API.
//!
//! The client is in `api`. The other files hold data types and pure functions, and make no
//! requests. Text from GitHub passes through `visible` before a model sees it, and untrusted text
//! passes through [`inert`] before it is published.

mod access;
mod api;
mod app;
mod closing_keywords;
mod comment;
mod feedback;
pub mod inert;
mod issue;
mod issue_reference;
mod pull_request;
mod repo_name;
mod repository;
mod trigger;
mod visible;
mod webhook;

pub use access::GitHubAccess;
pub use api::GitHub;
pub use app::App;
pub use closing_keywords::issues_closed_by;
pub use comment::CommentThread;
pub use feedback::{Feedback, FeedbackOrigin};
pub use issue::{Comment, Issue};
pub use issue_reference::IssueReference;
pub use pull_request::{BRANCH_PREFIX, NewPullRequest, PullRequest};
pub use repo_name::RepoName;
pub use repository::Repository;
pub use trigger::Trigger;
pub use visible::visible_text;
pub use webhook::WebhookRequest;
