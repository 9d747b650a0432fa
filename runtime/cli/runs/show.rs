//! `runs list` and `runs show`.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::progress::spending;
use crate::cli::result::print_json;
use crate::cli::terminal::{Terminal, Tone, diff_tone};
use crate::evidence;

use crate::run::{Event, History, JournalEntry};
use crate::store::{RunFolders, StoredRun};
use crate::text;

const SHOWN_BYTES: usize = 600;

pub fn list(runs: &RunFolders, limit: usize, json: bool, terminal: &Terminal) -> ExitCode {
    let read = |stored: StoredRun| {
        History::read(&stored)
            .inspect_err(|error| terminal.say(Tone::Notice, &format!("warning: {error:#}")))
            .ok()
    };
    let stored = runs.list().into_iter().filter(|run| !run.is_attempt());
    let all: Vec<History> = stored
        .filter_map(read)
        .map(|own| History {
            entries: Vec::new(),
            ..own
        })
        .take(limit)
        .collect();
    if json {
        print_json(&json!({"runs": all}), &terminal.redactor);
    } else if all.is_empty() {
        terminal.say(Tone::Plain, "No runs.");
    } else {
        for run in &all {
            terminal.print(
                Tone::Plain,
                &format!(
                    "{}  {:11}  {:>12}  {}",
                    run.run_id,
                    run.status,
                    run.usage.cost_text(),
                    subject(run)
                ),
            );
        }
    }
    ExitCode::SUCCESS
}

fn subject(run: &History) -> String {
    let number = run
        .issue
        .map(|number| format!("#{number}"))
        .unwrap_or_default();
    let title = text::first_line(run.title.as_deref().unwrap_or_default(), 60);
    format!(
        "{}{number} {title}",
        run.repo.as_deref().unwrap_or_default()
    )
    .trim()
    .to_owned()
}

pub fn show(stored: &StoredRun, json: bool, terminal: &Terminal) -> Result<ExitCode> {
    let run = History::read(stored)?;
    let diff =
        String::from_utf8_lossy(&stored.read_file("patch.diff")?.unwrap_or_default()).into_owned();
    if json {
        let mut all = run
            .outcome_json()
            .and_then(Value::as_object)
            .cloned()
            .unwrap_or_default();
        let transcript: Vec<_> = run.transcript().map(JournalEntry::to_public_json).collect();
        let more = json!({"stages": run.stages, "transcript": transcript, "diff": diff, "evidence": run.evidence()});
        [json!(run), more]
            .iter()
            .filter_map(Value::as_object)
            .for_each(|fields| all.extend(fields.clone()));
        print_json(&all, &terminal.redactor);
        return Ok(ExitCode::SUCCESS);
    }

    let outcome = run.outcome();
    terminal.print(Tone::Heading, &format!("{}  {}", run.run_id, subject(&run)));
    terminal.print(
        Tone::Plain,
        format!(
            "{}: {}",
            run.status,
            outcome.map_or("", |outcome| &outcome.reason)
        )
        .trim_end_matches([':', ' ']),
    );
    run.pr_url
        .iter()
        .for_each(|url| terminal.print(Tone::Plain, url));
    terminal.print(Tone::Heading, "\nStages");
    let stages = run.stages.iter().map(|own| {
        (
            text::json_name(own.stage).replace('_', " "),
            own.seconds,
            own.usage,
        )
    });
    for (name, seconds, usage) in stages.chain([("in all".into(), run.seconds, run.usage)]) {
        let spent = if usage.input_tokens > 0 {
            spending(usage)
        } else {
            String::new()
        };
        terminal.print(
            Tone::Plain,
            format!("  {name:13}{seconds:7.1} s  {spent}").trim_end(),
        );
    }
    for attempt in outcome.iter().flat_map(|outcome| &outcome.attempts) {
        let chosen = if attempt.chosen { ", chosen" } else { "" };
        terminal.print(
            Tone::Plain,
            &format!(
                "  attempt {}: {}{chosen}",
                attempt.run_id,
                text::json_name(attempt.status)
            ),
        );
    }
    print_transcript(&run, terminal);
    if !diff.is_empty() {
        terminal.print(Tone::Heading, "\nDiff");
        diff.lines()
            .for_each(|line| terminal.print(diff_tone(line), line));
    }
    if let Some(evidence) = run.evidence() {
        terminal.print(Tone::Heading, "\nEvidence");
        terminal.print(
            Tone::Plain,
            &evidence::report_text(evidence, terminal.verbose),
        );
    }
    Ok(ExitCode::SUCCESS)
}

fn print_transcript(run: &History, terminal: &Terminal) {
    let print = |tone, speaker: &str, words: &str| {
        let words = words.trim();
        let words = if terminal.verbose {
            words.to_owned()
        } else {
            text::truncate_middle(words, SHOWN_BYTES)
        };
        if !words.is_empty() {
            terminal.print(
                tone,
                &format!("  {speaker}: {}", words.replace('\n', "\n    ")),
            );
        }
    };
    if run.transcript().next().is_some() {
        terminal.print(Tone::Heading, "\nTranscript");
    }
    for entry in run.transcript() {
        match &entry.event {
            Event::Prompted { text } => print(Tone::Quiet, "prompt", text),
            Event::Replied { reply, .. } => {
                print(Tone::Plain, "model", &reply.text);
                for call in &reply.calls {
                    print(Tone::Plain, &call.name, &call.arguments);
                }
            }
            Event::ToolAnswered { result, .. } => print(Tone::Quiet, "result", &result.output),
            _ => {}
        }
    }
}
