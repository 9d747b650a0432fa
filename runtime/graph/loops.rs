//! Notices a model that sends the same reply, or the same few in turn, over and over.

use serde_json::Value;

use crate::digest;
use crate::model::Call;

const LONGEST_CYCLE: usize = 3;
const REPEATS_TO_WARN: usize = 3;
pub const REPEATS_TO_STOP: usize = 6;

/// Results are not compared, as they hold timings.
#[derive(Default)]
pub struct Loops {
    replies: Vec<String>,
    warned: bool,
}

impl Loops {
    /// Gives whether it is time for the one warning.
    pub fn record(&mut self, calls: &[Call]) -> bool {
        let spelt = calls.iter().map(|call| {
            let arguments =
                serde_json::from_str(&call.arguments).map(|json: Value| json.to_string());
            format!(
                "{} {}",
                call.name,
                arguments.as_ref().unwrap_or(&call.arguments)
            )
        });
        self.replies.push(digest::of(spelt)[..16].to_owned());
        let looping = self.repeats() >= REPEATS_TO_WARN;
        !std::mem::replace(&mut self.warned, looping) && looping
    }

    /// How often the newest replies have come in the same order.
    pub fn repeats(&self) -> usize {
        let repeats = |length| {
            let mut cycles = self.replies.rchunks_exact(length);
            cycles.next().map_or(0, |newest| {
                1 + cycles.take_while(|cycle| *cycle == newest).count()
            })
        };
        (1..=LONGEST_CYCLE).map(repeats).max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_short_cycle_gets_one_warning_and_progress_gets_none() {
        let call = |name: String| {
            [Call {
                id: String::new(),
                name,
                arguments: "{}".into(),
            }]
        };
        for seed in 0..200 {
            let (mut random, mut loops) = (fastrand::Rng::with_seed(seed), Loops::default());
            for edit in 0..random.usize(..20) {
                assert!(
                    !loops.record(&call(format!("edit {edit}")))
                        && !loops.record(&call("test".into()))
                );
            }
            let length = random.usize(1..=LONGEST_CYCLE);
            let warnings = (0..length * REPEATS_TO_STOP)
                .filter(|turn| loops.record(&call((turn % length).to_string())));
            assert_eq!(
                (warnings.count(), loops.repeats()),
                (1, REPEATS_TO_STOP),
                "seed {seed}"
            );
        }
    }
}
