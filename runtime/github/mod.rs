//! GitHub: the things on it, the text that comes from and goes to it, and its REST API.
//!
//! The client is in `api`. The other files hold data types and pure functions, and make no
//! requests. Text from GitHub passes through `visible` before a model sees it, and untrusted text
//! passes through [`inert`] before it is published.

mod access;
mod api;
mod app;
mod check_run;
mod closing_keywords;
mod comment;
mod commit;
mod feedback;
pub mod inert;
mod issue;
mod issue_reference;
mod pull_request;
mod repo_name;
mod repository;
mod rules;
mod trigger;
mod visible;
mod webhook;

pub use access::GitHubAccess;
pub use api::{GitHub, Refusal};
pub use app::App;
pub use check_run::{Annotation, AnnotationLevel, CheckRun};
pub use closing_keywords::issues_closed_by;
pub use comment::CommentThread;
pub use commit::{Commit, NewCommit, WrittenFile};
pub use feedback::{Feedback, FeedbackOrigin};
pub use issue::{Comment, Issue};
pub use issue_reference::IssueReference;
pub use pull_request::{
    BRANCH_PREFIX, FLAT_BRANCH_PREFIX, NewPullRequest, PullRequest, topic_of_our_branch,
};
pub use repo_name::RepoName;
pub use repository::Repository;
pub use rules::{Rule, RuleKind};
pub use trigger::Trigger;
pub use visible::{visible_text, without_invisible_characters};
pub use webhook::WebhookRequest;
