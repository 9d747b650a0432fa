//! Plays a model that fixes the issue, behind a provider that fails at random and keeps a bill.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::model::{errors, turn_number};
use crate::support::script::{Answer, ToolCall, finish, replace, shell, write};

/// The comment has a no-break space.
pub const BUGGY_SOURCE: &str = "add() { echo $(($1 - $2)); } # two\u{a0}numbers\n";
pub const FIXED_LINE: &str = "+add() { echo $(($1 + $2)); }";
pub const MOVED_FILE: &str = "history.txt";
const PLAN_SUMMARY: &str = "The sign in calc.sh is wrong.";
pub const OLD_TEST: &str = ". ./calc.sh\necho 1..1\necho ok 1 - loads\n";
const NEW_TEST: &str = ". ./calc.sh\necho 1..2\necho ok 1 - loads\n\
                        [ $(add 2 3) = 5 ] || { echo not ok 2 - adds; exit 1; }\n\
                        echo ok 2 - adds\n";

/// What a provider may do instead of answering.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    WaitInMessage,
    WaitInDetails,
    WaitInStream,
    Overloaded,
    ErrorInStream,
    StreamEndsEarly,
    CutOff,
    UnparsedOutput,
    DailyQuota,
    WaitPastTimeLimit,
}

const PASSING_FAULTS: [Fault; 8] = [
    Fault::WaitInMessage,
    Fault::WaitInDetails,
    Fault::WaitInStream,
    Fault::Overloaded,
    Fault::ErrorInStream,
    Fault::StreamEndsEarly,
    Fault::CutOff,
    Fault::UnparsedOutput,
];
pub const LASTING_FAULTS: [Fault; 2] = [Fault::DailyQuota, Fault::WaitPastTimeLimit];
/// This share of the faults is one that ends the run.
const LASTING_SHARE: f64 = 0.05;

pub struct Provider {
    pub random: Rng,
    /// This is the probability that a request meets a fault.
    pub fault_chance: f64,
    pub faults: Vec<Fault>,
    /// The provider bills every reply that the model began to write, whether it arrived or not.
    pub billed_replies: u32,
}

impl Provider {
    pub fn answer(&mut self, request: &Value) -> Answer {
        let calls = self.calls_for(request);
        let answer = match self.draw_fault() {
            None => Answer::Calls(calls),
            Some(Fault::ErrorInStream) => Answer::ErrorAfter(calls),
            Some(Fault::StreamEndsEarly) => Answer::DroppedAfter(calls),
            Some(Fault::CutOff) => Answer::CutOff(calls[0].clone()),
            Some(Fault::UnparsedOutput) => errors::groq_output_parse_failed(),
            Some(Fault::WaitInMessage) => return errors::rate_limit_in_message("20ms"),
            Some(Fault::WaitInDetails) => return errors::gemini_rate_limit("0.02s"),
            Some(Fault::WaitInStream) => return Answer::RateLimitInStream("20ms"),
            Some(Fault::Overloaded) => return errors::overloaded(),
            Some(Fault::DailyQuota) => return errors::gemini_daily_quota(),
            Some(Fault::WaitPastTimeLimit) => return errors::rate_limit_in_message("14m30s"),
        };
        self.billed_replies += 1;
        answer
    }

    fn draw_fault(&mut self) -> Option<Fault> {
        if self.random.f64() >= self.fault_chance {
            return None;
        }
        let fault = if self.random.f64() < LASTING_SHARE {
            self.random.choice(LASTING_FAULTS)
        } else {
            self.random.choice(PASSING_FAULTS)
        };
        self.faults.extend(fault);
        fault
    }

    /// The calls vary in ways that real models' do, and all lead to the same tree.
    fn calls_for(&mut self, request: &Value) -> Vec<ToolCall> {
        let text = request.to_string();
        let is_review = turn_number(request).is_none();
        if is_review {
            let review = json!({
                "verdict": "APPROVED",
                "feedback": "",
                "title": "Make add add",
                "summary": PLAN_SUMMARY,
            });
            return vec![("submit_review", review)];
        }
        if !text.contains(PLAN_SUMMARY) {
            let steps = self.either(json!(["Fix it"]), json!(r#"["Fix it"]"#));
            return vec![(
                "submit_plan",
                json!({"summary": PLAN_SUMMARY, "steps": steps}),
            )];
        }
        if text.contains(MOVED_FILE) {
            return vec![finish()];
        }

        let space = self.either('\u{a0}', ' ');
        let program = self.either("git mv", "mv");
        let mut calls = vec![
            write("tests/check.sh", NEW_TEST),
            replace(
                "calc.sh",
                &format!("- $2)); }} # two{space}numbers"),
                "+ $2)); } # a sum",
            ),
            shell(&format!("{program} notes.txt {MOVED_FILE}")),
        ];
        calls.extend(self.either(Some(finish()), None));
        calls
    }

    fn either<T>(&mut self, first: T, second: T) -> T {
        if self.random.bool() { first } else { second }
    }
}
