//! `patchproof runs show`: prints one run's stages, transcript, diff and evidence.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::list::issue_label;
use crate::cli::labels::{stage_label, usage_label};
use crate::cli::terminal::{Terminal, Tone};
use crate::model::Usage;
use crate::run::{Event, History, JournalEntry};
use crate::store::StoredRun;
use crate::{evidence, text};

/// Without `--verbose`, a longer message of the transcript loses its middle.
const MAX_MESSAGE_BYTES: usize = 600;

pub fn run(stored: &StoredRun, terminal: &Terminal) -> Result<ExitCode> {
    let history = History::read(stored)?;
    let patch = stored.read_file("patch.diff")?.unwrap_or_default();
    let diff = String::from_utf8_lossy(&patch);
    if terminal.options.json {
        terminal.print_json(&to_json(&history, &diff));
        return Ok(ExitCode::SUCCESS);
    }

    print_header(&history, terminal);
    print_stages(&history, terminal);
    print_attempts(&history, terminal);
    print_transcript(&history, terminal);
    if !diff.is_empty() {
        terminal.print(Tone::Heading, "\nDiff");
        terminal.print_diff(&diff);
    }
    if let Some(evidence) = history.evidence() {
        terminal.print(Tone::Heading, "\nEvidence");
        let report = evidence::report_text(evidence, terminal.options.verbose);
        terminal.print(Tone::Plain, &report);
    }
    Ok(ExitCode::SUCCESS)
}

/// Merges the run's outcome, its row in `runs list` and its details. The later field wins.
fn to_json(history: &History, diff: &str) -> Map<String, Value> {
    // The outcome is passed on as it was stored, with any fields that this release does not know.
    let outcome = history.outcome_json().cloned().unwrap_or_default();
    let transcript: Vec<Value> = history
        .transcript()
        .map(JournalEntry::to_public_json)
        .collect();
    let details = json!({
        "stages": history.stages,
        "transcript": transcript,
        "diff": diff,
        "evidence": history.evidence(),
    });

    let mut merged = Map::new();
    for part in [outcome, json!(history), details] {
        if let Value::Object(fields) = part {
            merged.extend(fields);
        }
    }
    merged
}

fn print_header(history: &History, terminal: &Terminal) {
    let heading = format!("{}  {}", history.run_id, issue_label(history));
    terminal.print(Tone::Heading, &heading);

    let reason = history.outcome().map_or("", |outcome| &outcome.reason);
    let status_line = format!("{}: {reason}", history.status);
    // Without a reason, the line would end in a colon.
    terminal.print(Tone::Plain, status_line.trim_end_matches([':', ' ']));
    if let Some(url) = &history.pr_url {
        terminal.print(Tone::Plain, url);
    }
}

fn print_stages(history: &History, terminal: &Terminal) {
    terminal.print(Tone::Heading, "\nStages");
    for record in &history.stages {
        let row = stage_row(&stage_label(record.stage), record.seconds, record.usage);
        terminal.print(Tone::Plain, &row);
    }
    terminal.print(
        Tone::Plain,
        &stage_row("in all", history.seconds, history.usage),
    );
}

fn stage_row(name: &str, seconds: f64, usage: Usage) -> String {
    let mut row = format!("  {name:13}{seconds:7.1} s");
    if usage.input_tokens > 0 {
        row += &format!("  {}", usage_label(usage));
    }
    row
}

fn print_attempts(history: &History, terminal: &Terminal) {
    let Some(outcome) = history.outcome() else {
        return;
    };
    for attempt in &outcome.attempts {
        let status = text::json_name(attempt.status);
        let chosen = if attempt.chosen { ", chosen" } else { "" };
        let line = format!("  attempt {}: {status}{chosen}", attempt.run_id);
        terminal.print(Tone::Plain, &line);
    }
}

fn print_transcript(history: &History, terminal: &Terminal) {
    if history.transcript().next().is_some() {
        terminal.print(Tone::Heading, "\nTranscript");
    }
    for entry in history.transcript() {
        match &entry.event {
            Event::Prompted { text } => print_message(Tone::Quiet, "prompt", text, terminal),
            Event::Replied { reply, .. } => {
                print_message(Tone::Plain, "model", &reply.text, terminal);
                for call in &reply.calls {
                    print_message(Tone::Plain, &call.name, &call.arguments, terminal);
                }
            }
            Event::ToolAnswered { result, .. } => {
                print_message(Tone::Quiet, "result", &result.output, terminal);
            }
            _ => {}
        }
    }
}

fn print_message(tone: Tone, label: &str, message: &str, terminal: &Terminal) {
    let message = if terminal.options.verbose {
        message.trim().to_owned()
    } else {
        text::truncate_middle(message.trim(), MAX_MESSAGE_BYTES)
    };
    if !message.is_empty() {
        let indented = message.replace('\n', "\n    ");
        terminal.print(tone, &format!("  {label}: {indented}"));
    }
}
