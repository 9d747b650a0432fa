//! Everything that a run writes to GitHub: its commit, its pull request, its comments and its
//! annotations. The reports of `verify` for other CI services are here too.
//!
//! Only the runtime's words are Markdown here. Whatever came from the model, an issue or a test
//! goes through `github::inert`, so that it stays text.

mod annotations;
mod branch;
mod commit_maker;
mod commit_style;
mod destination;
mod evidence_markdown;
mod follow_up;
mod follow_up_replies;
mod issue_comment;
mod junit;
mod message_places;
mod provenance_markdown;
mod pull_request;
mod push;
mod push_access;
mod push_failure;
mod report;
mod requirements;
mod rule_check;
mod signed_commit;
mod template;

pub use annotations::annotations;
pub use commit_style::CommitFormat;
pub use follow_up::{read_feedback, record_answer};
pub use follow_up_replies::reply_to_feedback;
pub use issue_comment::{ERROR_COMMENT, STATUS_COMMENT_MARK, post_progress, post_result};
pub use junit::junit_report;
pub use pull_request::{publish_change, refuse_duplicate};
pub use push::TestedChange;
pub use push_access::ensure_push_access;
pub use report::{error_report, evidence_comment, run_report};
