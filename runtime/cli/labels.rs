//! Short texts that a run's live progress and its later reports have in common.

use crate::model::Usage;
use crate::run::Stage;
use crate::text;

/// Names a stage in words, such as `read issue`.
pub fn stage_label(stage: Stage) -> String {
    text::json_name(stage).replace('_', " ")
}

/// Gives the cost, after the number of tokens if any were counted.
pub fn usage_label(usage: Usage) -> String {
    match usage.input_tokens.saturating_add(usage.output_tokens) {
        0 => usage.cost_text(),
        tokens => format!("{tokens} tokens, {}", usage.cost_text()),
    }
}
