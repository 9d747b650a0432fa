//! Prints the results of an evaluation.

use std::path::Path;
use std::process::ExitCode;

use serde::Serialize;
use serde_json::json;

use super::results::Record;
use crate::cli::outcome::ERROR_EXIT_STATUS;
use crate::cli::terminal::{Terminal, Tone};
use crate::model::Usage;
use crate::run::Status;
use crate::testbed::Grade;
use crate::text;

const MAX_DETAIL_BYTES: usize = 200;

/// The sums over all instances. Its JSON is `totals` in `eval --json`.
#[derive(Serialize)]
struct Totals {
    instances: usize,
    errors: usize,
    /// The instances whose tests could tell whether the patch resolves them.
    judged: usize,
    resolved: usize,
    verified: usize,
    verified_and_judged: usize,
    verified_and_resolved: usize,
    /// It is `None` if the cost of any run is unknown.
    cost_usd: Option<f64>,
    seconds: f64,
}

impl Totals {
    fn of(records: &[Record]) -> Self {
        let count =
            |matches: fn(&Record) -> bool| records.iter().filter(|record| matches(record)).count();
        Self {
            instances: records.len(),
            errors: count(|record| record.status == Status::Error),
            judged: count(Record::is_judged),
            resolved: count(Record::is_resolved),
            verified: count(Record::is_verified),
            verified_and_judged: count(|record| record.is_verified() && record.is_judged()),
            verified_and_resolved: count(|record| record.is_verified() && record.is_resolved()),
            cost_usd: records.iter().map(|record| record.cost_usd).sum(),
            seconds: records.iter().map(|record| record.seconds).sum(),
        }
    }

    fn to_text(&self) -> String {
        let usage = Usage {
            cost_usd: self.cost_usd,
            ..Usage::default()
        };
        let lines = [
            format!(
                "instances: {}, of which {} ended in an error",
                self.instances, self.errors
            ),
            format!(
                "resolved: {} of the {} that could be judged",
                self.resolved, self.judged
            ),
            format!(
                "verified: {}; right were {} of the {} that could be judged",
                self.verified, self.verified_and_resolved, self.verified_and_judged
            ),
            format!(
                "the runs took {:.0} s in all; {}",
                self.seconds,
                usage.cost_text()
            ),
        ];
        lines.join("\n")
    }
}

/// Says in one line how an instance ended. `failure` is the error that stopped it, if one did.
pub fn describe_record(record: &Record, failure: Option<String>) -> String {
    let detail = failure.unwrap_or_else(|| match &record.grade {
        Some(Grade::Resolved { .. }) => "resolved".into(),
        Some(Grade::Unresolved { tests, failing }) => {
            format!("not resolved: {} of {tests} tests fail", failing.len())
        }
        Some(Grade::Unjudged { reason }) => format!("not judged: {reason}"),
        None => record.reason.clone(),
    });
    let first_line = detail.lines().next().unwrap_or_default();
    format!(
        "{}: {}; {}",
        record.instance_id,
        text::json_name(record.status),
        text::truncate(first_line, MAX_DETAIL_BYTES)
    )
}

/// Prints the totals, and returns the exit status. That is an error if an instance is unfinished.
pub fn print_totals(
    records: &[Record],
    predictions: &Path,
    was_interrupted: bool,
    terminal: &Terminal,
) -> ExitCode {
    let totals = Totals::of(records);
    let is_complete = totals.errors == 0 && !was_interrupted;
    if terminal.options.json {
        terminal.print_json(&json!({
            "status": if is_complete { "done" } else { "error" },
            "totals": totals,
            "predictions": predictions.to_string_lossy(),
            "instances": records,
        }));
    } else {
        let text = format!(
            "{}\npredictions: {}",
            totals.to_text(),
            predictions.display()
        );
        terminal.print(Tone::Plain, &text);
    }

    if is_complete {
        return ExitCode::SUCCESS;
    }
    terminal.eprint(
        Tone::Notice,
        "Some instances are not finished. Run this again to go on with them.",
    );
    ExitCode::from(ERROR_EXIT_STATUS)
}
