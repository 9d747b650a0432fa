//! Shows a run's events as they happen.

use std::cell::{Cell, RefCell};

use serde_json::Value;

use super::terminal::{Terminal, Tone, diff_tone};
use crate::evidence;
use crate::model::{ToolCall, ToolCallResult, Usage};
use crate::network::Interrupt;
use crate::run::{Event, Observer, Stage};
use crate::testbed::TestbedProgress;
use crate::text::{self, json_name, pluralize};

const MOST_DIFF_LINES: usize = 60;
const LONGEST_LINE: usize = 160;

pub struct Watcher<'a> {
    terminal: &'a Terminal,
    interrupt: &'a Interrupt,
    activity: RefCell<String>,
    usage: Cell<Usage>,
}

pub fn spending(usage: Usage) -> String {
    match usage.input_tokens.saturating_add(usage.output_tokens) {
        0 => usage.cost_text(),
        tokens => format!("{tokens} tokens, {}", usage.cost_text()),
    }
}

impl<'a> Watcher<'a> {
    pub fn new(terminal: &'a Terminal, interrupt: &'a Interrupt) -> Self {
        Self {
            terminal,
            interrupt,
            activity: RefCell::default(),
            usage: Cell::new(Usage::ZERO),
        }
    }

    fn detail(&self, tone: Tone, text: &str) {
        self.terminal.say(
            tone,
            &format!("  {}", text.trim_end().replace('\n', "\n  ")),
        );
    }

    fn heading(&self, activity: String, more: &str) {
        let seconds = self.terminal.started.elapsed().as_secs_f64();
        let spent = Some(self.usage.get()).filter(|usage| *usage != Usage::ZERO);
        let spent = spent
            .map(|usage| format!(", {}", usage.cost_text()))
            .unwrap_or_default();
        self.terminal.say(
            Tone::Heading,
            &format!("[{seconds:.1} s{spent}] {activity}{more}"),
        );
        self.activity.replace(activity);
    }

    fn call(&self, call: &ToolCall) {
        let arguments: Value = serde_json::from_str(&call.arguments).unwrap_or_default();
        let files = arguments["files"].as_array().into_iter().flatten();
        let shown = ["pattern", "path", "command"]
            .iter()
            .map(|name| &arguments[name])
            .chain(files)
            .chain([&arguments["name"]]);
        let shown = shown
            .filter_map(Value::as_str)
            .flat_map(str::split_whitespace)
            .collect::<Vec<_>>()
            .join(" ");
        self.detail(
            Tone::Plain,
            &format!("{} {}", call.name, text::truncate(&shown, LONGEST_LINE)),
        );
    }

    fn answer(&self, tool: &str, result: &ToolCallResult) {
        let tone = if result.is_error {
            Tone::Notice
        } else {
            Tone::Quiet
        };
        if self.terminal.verbose {
            self.detail(tone, &format!("  {}", result.output.replace('\n', "\n  ")));
        } else if result.is_error || tool.starts_with("run_") {
            self.detail(
                tone,
                &format!("  {}", text::first_line(&result.output, LONGEST_LINE)),
            );
        }
    }

    fn edit(&self, diff: &str) {
        let lines: Vec<_> = diff
            .lines()
            .filter(|line| !["diff --git", "index "].iter().any(|s| line.starts_with(s)))
            .collect();
        for line in lines.iter().take(MOST_DIFF_LINES) {
            self.detail(
                diff_tone(line),
                &format!("  {}", text::truncate(line, LONGEST_LINE)),
            );
        }
        if lines.len() > MOST_DIFF_LINES {
            self.detail(
                Tone::Quiet,
                &format!(
                    "  and {}",
                    pluralize(lines.len() - MOST_DIFF_LINES, "more line")
                ),
            );
        }
    }

    fn testing(&self, progress: &TestbedProgress) {
        let place = |project: &str| {
            if project == "." {
                String::new()
            } else {
                format!(" in {project}")
            }
        };
        match progress {
            TestbedProgress::SettingUp { project, as_of } => {
                let day = as_of
                    .as_ref()
                    .map(|day| format!(" with the dependencies of {day}"))
                    .unwrap_or_default();
                self.detail(Tone::Plain, &format!("setting up{}{day}", place(project)));
            }
            // The run makes an event of its own of this.
            TestbedProgress::Warning { .. } => {}
            TestbedProgress::Tested {
                project,
                tree,
                scope,
                counts,
                seconds,
            } => {
                self.detail(
                    Tone::Plain,
                    &format!(
                        "{tree:<9} {counts} ({scope}{}, {seconds:.1} s)",
                        place(project)
                    ),
                );
            }
        }
    }
}

impl Observer for Watcher<'_> {
    fn on_event(&self, event: &Event) {
        match event {
            Event::StageStarted {
                stage: Stage::ExecuteStep,
                ..
            }
            | Event::Prompted { .. } => {}
            Event::StageStarted {
                stage: Stage::Plan,
                cycle: cycle @ 2..,
            } => self.heading(format!("plan, cycle {cycle}"), ""),
            Event::StageStarted { stage, .. } => {
                self.heading(json_name(stage).replace('_', " "), "")
            }
            Event::StepStarted {
                number,
                count,
                step,
            } => {
                self.heading(
                    format!("step {number} of {count}"),
                    &format!(": {}", text::first_line(step, LONGEST_LINE)),
                );
            }
            Event::Resumed { stage, total } => {
                self.usage.set(*total);
                self.terminal.say(
                    Tone::Plain,
                    &format!("Going on from {}.", json_name(stage).replace('_', " ")),
                );
            }
            Event::Spent { total } => self.usage.set(*total),
            Event::Note { text } => self.detail(Tone::Plain, text),
            Event::Warning { text } => self.detail(Tone::Notice, &format!("warning: {text}")),
            Event::Ready {
                repository,
                base,
                model,
                sandbox,
            } => {
                let model = model
                    .as_ref()
                    .map(|model| format!("model: {model}; "))
                    .unwrap_or_default();
                self.detail(
                    Tone::Plain,
                    &format!("{repository}, {base}\n{model}sandbox: {sandbox}"),
                );
            }
            Event::IssueRead { issue, .. } => {
                self.detail(
                    Tone::Plain,
                    &format!(
                        "{} ({})",
                        issue.title,
                        pluralize(issue.comments.len(), "comment")
                    ),
                );
            }
            Event::RunnerChosen {
                project,
                runner,
                reason,
            } => {
                self.detail(
                    Tone::Plain,
                    &format!("testing {project}/ with {runner}: {reason}"),
                );
            }
            Event::Replied { reply, total, .. } => {
                self.usage.set(*total);
                if !reply.text.trim().is_empty() {
                    self.detail(Tone::Quiet, &text::first_line(&reply.text, LONGEST_LINE));
                }
            }
            Event::ToolCalled { call } => self.call(call),
            Event::ToolAnswered { tool, result } => self.answer(tool, result),
            Event::Edited { diff } => self.edit(diff),
            Event::Planned { plan } => self.detail(
                Tone::Quiet,
                &format!("  {}", text::truncate(&plan.summary, 600)),
            ),
            Event::Reflected { steps, files } => {
                self.detail(
                    Tone::Plain,
                    &format!(
                        "{} done, {} changed",
                        pluralize(steps.len(), "step"),
                        pluralize(files.len(), "file")
                    ),
                );
            }
            Event::Testing { progress } => self.testing(progress),
            Event::Measured { evidence } => {
                self.detail(Tone::Plain, &evidence::verdict(evidence).1)
            }
            Event::Reviewed { review } => {
                let feedback = text::truncate(review.feedback.trim(), 600);
                self.detail(
                    Tone::Plain,
                    format!("{}: {feedback}", json_name(review.verdict))
                        .trim_end_matches([':', ' ']),
                );
            }
            Event::Unknown => {}
            Event::Finished { .. } => return self.terminal.end_status(),
        }
        self.terminal.set_status(&format!(
            "{}, {}",
            self.activity.borrow(),
            spending(self.usage.get())
        ));
    }

    fn confirm(&self, title: &str, diff: &str) -> bool {
        self.terminal.end_status();
        diff.lines()
            .for_each(|line| self.terminal.say(diff_tone(line), line));
        self.terminal
            .ask(&format!("Publish this as \"{title}\"?"), self.interrupt)
    }
}
