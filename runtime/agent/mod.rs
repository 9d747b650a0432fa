//! The agent loop: prompts the model, hands its tool calls to the current stage, and keeps the
//! conversation within its budget and its context.

mod briefing;
mod budget;
mod comments;
mod context;
mod diff_parts;
mod findings;
mod fresh_start;
mod loops;
mod project_commands;
pub mod prompts;
mod repair;
mod shared_cache;
mod turns;

pub use briefing::{framework_clues, project_briefing, testing_guidance};
pub use budget::{
    count_embeddings, embedding_allowance, release_reserved_cost, remaining_allowance,
};
pub use context::{AgentContext, ToolAnswer, situation};
pub use diff_parts::DiffParts;
pub use findings::{StepEnd, reason_to_stay_open};
pub use repair::{RepairTask, TrialAnswer, repair_settings};
pub use shared_cache::{CacheSlot, forget_cached_plans};
pub use turns::{answer_call, dismiss_pending_calls, next_call, next_call_within};
