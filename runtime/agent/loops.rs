//! Notices a model that sends the same reply, or the same few in turn, over and over.
//!
//! Only the calls are compared. Their results hold timings, so they always differ.

use serde_json::Value;

use crate::digest;
use crate::model::ToolCall;
use crate::run::ReplyHistory;

/// The longest sequence of replies that is recognised when it repeats.
const MAX_LOOP_LENGTH: usize = 3;
const REPEATS_TO_WARN: usize = 3;
pub const REPEATS_TO_STOP: usize = 6;

/// Records the calls of one reply. Returns `true` once for each loop, when the model is to be
/// warned.
pub fn record_reply(history: &mut ReplyHistory, calls: &[ToolCall]) -> bool {
    history
        .digests
        .push(digest::sha256_hex(calls.iter().map(normalised)));

    let is_looping = repeats(history) >= REPEATS_TO_WARN;
    let needs_warning = is_looping && !history.is_warned;
    history.is_warned = is_looping;
    needs_warning
}

/// Writes a call so that white space in its JSON makes no difference.
fn normalised(call: &ToolCall) -> String {
    match serde_json::from_str::<Value>(&call.arguments) {
        Ok(arguments) => format!("{} {arguments}", call.name),
        Err(_) => format!("{} {}", call.name, call.arguments),
    }
}

/// Counts how often in a row the newest reply, or the newest few, have come.
pub fn repeats(history: &ReplyHistory) -> usize {
    let repeats_of_length = |length| {
        let mut sequences = history.digests.rchunks_exact(length);
        let Some(newest) = sequences.next() else {
            return 0;
        };
        1 + sequences.take_while(|sequence| *sequence == newest).count()
    };
    (1..=MAX_LOOP_LENGTH)
        .map(repeats_of_length)
        .max()
        .unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record_call(history: &mut ReplyHistory, name: String) -> bool {
        let call = ToolCall {
            id: String::new(),
            name,
            arguments: "{}".into(),
        };
        record_reply(history, &[call])
    }

    #[test]
    fn any_short_loop_gets_one_warning_and_progress_gets_none() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut history = ReplyHistory::default();

            for edit in 0..random.usize(..20) {
                assert!(!record_call(&mut history, format!("edit {edit}")));
                assert!(!record_call(&mut history, "test".into()));
            }

            let length = random.usize(1..=MAX_LOOP_LENGTH);
            let warnings = (0..length * REPEATS_TO_STOP)
                .filter(|turn| record_call(&mut history, (turn % length).to_string()))
                .count();
            assert_eq!(warnings, 1, "seed {seed}");
            assert_eq!(repeats(&history), REPEATS_TO_STOP, "seed {seed}");
        }
    }
}
