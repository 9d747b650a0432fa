//! Lets the model repair a repository's settings, for `init --model`.
//!
//! The model can read the repository and try settings, and nothing else. Whether a repair works is
//! decided by the tests, and never by the model.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::budget::check_limits;
use super::prompts;
use crate::failure::FailureKind;
use crate::model::{
    Callbacks, Conversation, Model, Reply, StopReason, ToolCall, ToolCallResult, Turn, Usage,
};
use crate::run::{Event, Session, Spent};
use crate::text;
use crate::tools::{derive_specs, fit_arguments, parse_arguments};
use crate::workspace::Tree;

/// Each try installs the dependencies and runs the tests, which may take minutes.
const MAX_TRIES: usize = 6;
const MAX_REPLIES: u32 = 30;
const MAX_FILE_BYTES: usize = 4 << 20;
const MAX_ANSWER_BYTES: usize = 16_000;
const GIVE_UP_HINT: &str = "Mend patchproof.toml by hand; docs/settings.md lists its keys.";

/// The settings that do not work.
pub struct RepairTask<'a> {
    /// The model can read these files.
    pub tree: &'a Tree,
    pub settings: String,
    /// This describes the recipe and its failure.
    pub report: String,
}

/// What came of one version of the settings.
pub struct TrialAnswer {
    pub report: String,
    pub is_repaired: bool,
}

/// The doc comments on the variants are sent to the model as the descriptions of its tools.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case")]
enum RepairCall {
    /// Read a file of the repository.
    ReadFile { path: String },

    /// List a folder of the repository.
    ListDirectory { path: String },

    /// Set the repository up and run its tests, with `settings` as the whole of patchproof.toml.
    TrySettings { settings: String },

    /// Stop, because settings cannot mend the failure. Say what the user has to do.
    GiveUp { reason: String },
}

/// Talks to the model until `try_settings` says that the settings are repaired. Any other end is an
/// error. `usage` counts what the calls cost, however it ends.
pub fn repair_settings(
    session: Session,
    model: &mut Model,
    task: &RepairTask,
    usage: &mut Usage,
    try_settings: &mut dyn FnMut(String) -> Result<TrialAnswer>,
) -> Result<()> {
    let mut repair = Repair {
        session,
        model,
        conversation: Conversation::new(prompts::REPAIR, derive_specs::<RepairCall>()),
        spent: Spent::default(),
        start_time: Instant::now(),
        usage,
    };
    let files = list_directory(task.tree, "").unwrap_or_default();
    let report = text::truncate_middle(&task.report, MAX_ANSWER_BYTES);
    let mut remark = Some(prompts::repair_request(
        &files,
        &task.settings,
        &report,
        MAX_TRIES,
    ));
    let mut results = Vec::new();
    let mut try_count = 0;

    loop {
        let reply = repair.ask(std::mem::take(&mut results), remark.take())?;
        if reply.calls.is_empty() {
            remark = Some(prompts::no_call("try_settings"));
        }

        for call in &reply.calls {
            session.emit(Event::ToolCalled { call: call.clone() });
            let answer = match parse_call(call) {
                Err(problem) => Err(problem),
                Ok(RepairCall::ReadFile { path }) => read_file(task.tree, &path),
                Ok(RepairCall::ListDirectory { path }) => list_directory(task.tree, &path),
                Ok(RepairCall::GiveUp { reason }) => {
                    return Err(gave_up(format!("the model gave up: {reason}")));
                }
                Ok(RepairCall::TrySettings { settings }) => {
                    let trial = try_settings(settings)?;
                    try_count += 1;
                    if trial.is_repaired {
                        return Ok(());
                    } else if try_count == MAX_TRIES {
                        return Err(gave_up(format!("none of {MAX_TRIES} tries worked")));
                    }
                    Ok(trial.report)
                }
            };

            let is_error = answer.is_err();
            let (Ok(output) | Err(output)) = answer;
            let output = session.settings.redactor.redact(&output);
            results.push(ToolCallResult {
                id: call.id.clone(),
                output: text::truncate_middle(&output, MAX_ANSWER_BYTES),
                is_error,
            });
        }
    }
}

struct Repair<'a> {
    session: Session<'a>,
    model: &'a mut Model,
    conversation: Conversation,
    spent: Spent,
    start_time: Instant,
    usage: &'a mut Usage,
}

impl Repair<'_> {
    /// Sends the results of the last calls and any `remark`, if the budget allows another reply.
    /// The calls of a reply that was cut off are dropped.
    fn ask(&mut self, results: Vec<ToolCallResult>, remark: Option<String>) -> Result<Reply> {
        let session = self.session;
        let budget = &session.settings.budget;
        let text = remark.map(|text| session.settings.redactor.redact(&text));
        self.conversation.push(Turn::User { results, text });

        if self.spent.turns == MAX_REPLIES {
            return Err(gave_up(format!("the model has had {MAX_REPLIES} replies")));
        }
        let elapsed = self.start_time.elapsed();
        self.spent.seconds = elapsed.as_secs_f64();
        self.spent.next_call = self.model.estimate_call(&self.conversation);
        check_limits(budget, &self.spent, &[self.spent])?;

        let network = session
            .network
            .with_time_limit(budget.time.saturating_sub(elapsed));
        let callbacks = Callbacks {
            warn: &|text| session.warn(text),
            count_lost_reply: &mut |usage| {
                self.spent.add_lost_reply(usage, self.usage);
                check_limits(budget, &self.spent, &[self.spent])
            },
        };
        let mut reply = self
            .model
            .request_reply(&self.conversation, &network, callbacks)?;
        self.spent.add(&self.conversation, &reply);
        self.usage.add(reply.usage);

        match reply.stop {
            StopReason::Refused | StopReason::Overflowed => {
                return Err(gave_up(format!("the model cannot go on: {}", reply.text)));
            }
            StopReason::CutOff | StopReason::Malformed => reply.calls.clear(),
            // Providers refuse a history that holds an empty message.
            _ if reply.calls.is_empty() && reply.text.trim().is_empty() => {}
            _ => self.conversation.push(Turn::Assistant(reply.clone())),
        }
        Ok(reply)
    }
}

fn gave_up(problem: String) -> anyhow::Error {
    FailureKind::GaveUp.error(problem, GIVE_UP_HINT)
}

fn parse_call(call: &ToolCall) -> Result<RepairCall, String> {
    let specs = derive_specs::<RepairCall>();
    let spec = specs.iter().find(|spec| spec.name == call.name);
    let schema = spec.map_or(&Value::Null, |spec| &spec.parameters);
    let arguments = fit_arguments(parse_arguments(&call.arguments)?, schema);
    serde_json::from_value(json!({"name": call.name, "arguments": arguments}))
        .map_err(|error| error.to_string())
}

fn read_file(tree: &Tree, path: &str) -> Result<String, String> {
    let bytes = tree.read(path.trim_start_matches("./"), MAX_FILE_BYTES);
    let bytes = bytes.ok_or_else(|| format!("{path} is no readable file of the repository"))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn list_directory(tree: &Tree, path: &str) -> Result<String, String> {
    let folder = Path::new(path).strip_prefix(".").unwrap_or(Path::new(path));
    let mut names = BTreeSet::new();
    for inner_path in tree
        .files()
        .keys()
        .filter_map(|file| file.strip_prefix(folder).ok())
    {
        let mut parts = inner_path.iter();
        let name = parts.next().unwrap_or_default().to_string_lossy();
        let suffix = if parts.next().is_some() { "/" } else { "" };
        names.insert(format!("{name}{suffix}"));
    }
    if names.is_empty() {
        return Err(format!("{path} is no folder of the repository"));
    }
    Ok(text::truncate_middle(
        &Vec::from_iter(names).join("\n"),
        MAX_ANSWER_BYTES,
    ))
}
