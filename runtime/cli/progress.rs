//! Shows a run's events on stderr as they happen.

use std::cell::{Cell, RefCell};

use serde_json::Value;

use super::labels::{stage_label, testbed_label, usage_label};
use super::terminal::{Terminal, Tone};
use crate::evidence;
use crate::model::{ToolCall, ToolCallResult, Usage};
use crate::network::Interrupt;
use crate::run::{Event, Observer, Stage};
use crate::text::{self, json_name, pluralize};
use crate::tools::Review;

const MAX_DIFF_LINES: usize = 60;
const MAX_LINE_BYTES: usize = 160;
const MAX_PARAGRAPH_BYTES: usize = 600;

/// The observer for a user at a terminal.
///
/// It prints a heading for each stage or step, and indents what happens there beneath it.
pub struct ProgressPrinter<'a> {
    terminal: &'a Terminal,
    interrupt: &'a Interrupt,
    /// The current stage or step, which the status line shows.
    activity: RefCell<String>,
    /// What the run has used so far.
    usage: Cell<Usage>,
}

impl<'a> ProgressPrinter<'a> {
    pub fn new(terminal: &'a Terminal, interrupt: &'a Interrupt) -> Self {
        Self {
            terminal,
            interrupt,
            activity: RefCell::default(),
            usage: Cell::new(Usage::ZERO),
        }
    }

    fn show_event(&self, event: &Event) {
        match event {
            Event::StageStarted { stage, cycle } => self.show_stage(*stage, *cycle),
            Event::StepStarted {
                number,
                count,
                step,
            } => {
                let description = text::first_line(step, MAX_LINE_BYTES);
                self.start_activity(
                    format!("step {number} of {count}"),
                    &format!(": {description}"),
                );
            }
            Event::Resumed { stage, .. } => {
                let line = format!("Going on from {}.", stage_label(*stage));
                self.terminal.eprint(Tone::Plain, &line);
            }
            Event::Note { text } => self.detail(Tone::Plain, text),
            Event::Warning { text } => self.detail(Tone::Notice, &format!("warning: {text}")),
            Event::Ready {
                repository,
                base,
                model,
                sandbox,
            } => {
                let model = match model {
                    Some(model) => format!("model: {model}; "),
                    None => String::new(),
                };
                let lines = format!("{repository}, {base}\n{model}sandbox: {sandbox}");
                self.detail(Tone::Plain, &lines);
            }
            Event::IssueRead { issue, .. } => {
                let comments = pluralize(issue.comments.len(), "comment");
                self.detail(Tone::Plain, &format!("{} ({comments})", issue.title));
            }
            Event::RunnerChosen {
                project,
                runner,
                reason,
            } => {
                let line = format!("testing {project}/ with {runner}: {reason}");
                self.detail(Tone::Plain, &line);
            }
            Event::Replied { reply, .. } => {
                if !reply.text.trim().is_empty() {
                    self.detail(Tone::Quiet, &text::first_line(&reply.text, MAX_LINE_BYTES));
                }
            }
            Event::ToolCalled { call } => self.show_tool_call(call),
            Event::ToolAnswered { tool, result } => self.show_tool_result(tool, result),
            Event::Edited { diff } => self.show_edit(diff),
            Event::Planned { plan } => {
                let summary = text::truncate(&plan.summary, MAX_PARAGRAPH_BYTES);
                self.detail(Tone::Quiet, &format!("  {summary}"));
            }
            Event::Reflected { steps, files } => {
                let steps = pluralize(steps.len(), "step");
                let files = pluralize(files.len(), "file");
                self.detail(Tone::Plain, &format!("{steps} done, {files} changed"));
            }
            Event::Testing { progress } => self.detail(Tone::Plain, &testbed_label(progress)),
            Event::Measured { evidence } => {
                let (_, reason) = evidence::verdict(evidence);
                self.detail(Tone::Plain, &reason);
            }
            Event::Reviewed { review } => self.show_review(review),
            Event::Prompted { .. }
            | Event::ReplyLost { .. }
            | Event::Spent { .. }
            | Event::Finished { .. }
            | Event::Unknown => {}
        }
    }

    fn show_stage(&self, stage: Stage, cycle: u32) {
        match stage {
            // Each step gets its heading from `StepStarted`.
            Stage::ExecuteStep => {}
            Stage::Plan if cycle > 1 => self.start_activity(format!("plan, cycle {cycle}"), ""),
            _ => self.start_activity(stage_label(stage), ""),
        }
    }

    fn show_tool_call(&self, call: &ToolCall) {
        let arguments = text::truncate(&main_arguments(call), MAX_LINE_BYTES);
        self.detail(Tone::Plain, &format!("{} {arguments}", call.name));
    }

    fn show_tool_result(&self, tool: &str, result: &ToolCallResult) {
        let shown_output = if self.terminal.options.verbose {
            result.output.replace('\n', "\n  ")
        } else if result.is_error || tool.starts_with("run_") || tool == "try_test" {
            text::first_line(&result.output, MAX_LINE_BYTES)
        } else {
            return;
        };
        let tone = if result.is_error {
            Tone::Notice
        } else {
            Tone::Quiet
        };
        self.detail(tone, &format!("  {shown_output}"));
    }

    fn show_edit(&self, diff: &str) {
        let is_git_header =
            |line: &str| line.starts_with("diff --git") || line.starts_with("index ");
        let lines: Vec<&str> = diff.lines().filter(|line| !is_git_header(line)).collect();

        for line in lines.iter().take(MAX_DIFF_LINES) {
            let shown_line = text::truncate(line, MAX_LINE_BYTES);
            self.detail(Tone::of_diff_line(line), &format!("  {shown_line}"));
        }
        if lines.len() > MAX_DIFF_LINES {
            let omitted = pluralize(lines.len() - MAX_DIFF_LINES, "more line");
            self.detail(Tone::Quiet, &format!("  and {omitted}"));
        }
    }

    fn show_review(&self, review: &Review) {
        let feedback = text::truncate(review.feedback.trim(), MAX_PARAGRAPH_BYTES);
        let line = format!("{}: {feedback}", json_name(review.verdict));
        // Without feedback, the line would end in a colon.
        self.detail(Tone::Plain, line.trim_end_matches([':', ' ']));
    }

    /// Prints a heading with the time and the cost so far. The status line does not get `suffix`.
    fn start_activity(&self, activity: String, suffix: &str) {
        let mut totals = format!("{:.1} s", self.terminal.elapsed_seconds());
        let usage = self.usage.get();
        if usage != Usage::ZERO {
            totals += &format!(", {}", usage.cost_text());
        }
        let heading = format!("[{totals}] {activity}{suffix}");
        self.terminal.eprint(Tone::Heading, &heading);
        self.activity.replace(activity);
    }

    /// Prints `text` indented beneath the current heading.
    fn detail(&self, tone: Tone, text: &str) {
        let indented = format!("  {}", text.trim_end().replace('\n', "\n  "));
        self.terminal.eprint(tone, &indented);
    }
}

impl Observer for ProgressPrinter<'_> {
    fn on_event(&self, event: &Event) {
        if let Some(total) = event.total_usage() {
            self.usage.set(total);
        }
        self.show_event(event);

        if matches!(event, Event::Finished { .. }) {
            self.terminal.end_status();
        } else {
            let status = format!(
                "{}, {}",
                self.activity.borrow(),
                usage_label(self.usage.get())
            );
            self.terminal.set_status(&status);
        }
    }

    fn confirm(&self, title: &str, diff: &str) -> bool {
        self.terminal.end_status();
        for line in diff.lines() {
            self.terminal.eprint(Tone::of_diff_line(line), line);
        }
        let question = format!("Publish this as \"{title}\"?");
        self.terminal.ask(&question, self.interrupt)
    }
}

/// Returns, on one line, the arguments that say what a tool call is about.
fn main_arguments(call: &ToolCall) -> String {
    // The call has not been checked yet, so its arguments may have any shape.
    let arguments: Value = serde_json::from_str(&call.arguments).unwrap_or_default();
    let mut values = vec![
        &arguments["pattern"],
        &arguments["query"],
        &arguments["path"],
        &arguments["command"],
    ];
    if let Some(files) = arguments["files"].as_array() {
        values.extend(files);
    }
    values.push(&arguments["name"]);

    let words: Vec<&str> = values
        .into_iter()
        .filter_map(Value::as_str)
        .flat_map(str::split_whitespace)
        .collect();
    words.join(" ")
}
