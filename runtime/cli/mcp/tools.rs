//! The MCP server's tools. Each answers with text for a model, and with JSON for a program.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use rmcp::model::{CallToolRequestParams, CallToolResult, ContentBlock, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedSender;

use super::progress::CallObserver;
use crate::cli::process::Process;
use crate::cli::{locate, outcome, test};
use crate::commands::{self, Change, LocateRequest, TestedProject, VerifyRequest};
use crate::config::Flags;
use crate::evidence::{self, Requirement};
use crate::failure::FailureKind;
use crate::github::Issue;
use crate::run::{Location, Outcome, Session, Status, Subject};
use crate::secret::Redactor;
use crate::text::json_name;
use crate::tools::derive_specs;

const DEFAULT_TOP: usize = 10;

/// What the server's command line gives every call.
#[derive(Clone)]
pub(super) struct Defaults {
    pub flags: Flags,
    pub path: Option<PathBuf>,
}

// The doc comments in this type are what the model reads.
#[derive(Deserialize, JsonSchema)]
#[serde(
    tag = "name",
    content = "arguments",
    rename_all = "snake_case",
    deny_unknown_fields
)]
enum Call {
    /// Compare the working tree with its base by running the tests on both. Lists the tests that
    /// the change fixes, breaks, changes or loses. `verified` means that a test fails without the
    /// change and passes with it, and that none broke.
    Verify {
        /// A folder of the clone. Default: the server's.
        path: Option<PathBuf>,
        /// Compare with the merge base of this revision. Default: the default branch.
        base: Option<String>,
        /// Use no-worse for a change that is no fix, such as a refactoring.
        require: Option<RequirementChoice>,
        /// With related, only the tests related to the change run. Default: all.
        scope: Option<ScopeChoice>,
        /// Also alter the changed lines, and list the alterations that no test notices.
        mutants: Option<bool>,
    },
    /// Install the dependencies and run the working tree's tests in a sandbox. Lists the failures.
    Test {
        /// A folder of the clone. Default: the server's.
        path: Option<PathBuf>,
        /// Test files or folders, relative to that folder. Default: all tests.
        files: Option<Vec<PathBuf>>,
    },
    /// Rank the committed files and symbols that an issue or a task is about.
    Locate {
        /// The issue's text, with its title on the first line.
        issue: String,
        /// A folder of the clone. Default: the server's.
        path: Option<PathBuf>,
        /// How many files to list. Default: 10.
        top: Option<NonZeroUsize>,
    },
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum RequirementChoice {
    Fixed,
    NoWorse,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum ScopeChoice {
    All,
    Related,
}

struct Answer {
    lines: Vec<String>,
    json: Value,
    /// A failing test is a result. This is true only if the tool could not do its work.
    is_error: bool,
}

pub(super) fn descriptions() -> Vec<Tool> {
    let specs = derive_specs::<Call>().into_iter();
    specs
        .map(|spec| {
            let schema = spec.parameters.as_object().cloned().unwrap_or_default();
            // The user's files never change, but set-up runs the project's code with the network.
            let runs_code = spec.name != "locate";
            let annotations = ToolAnnotations::new()
                .read_only(!runs_code)
                .destructive(false)
                .open_world(runs_code);
            Tool::new(spec.name, spec.description, schema).with_annotations(annotations)
        })
        .collect()
}

/// Carries a call out. It blocks until that is done, or until the process's interrupt is raised.
pub(super) fn call(
    request: CallToolRequestParams,
    defaults: Defaults,
    process: &Process,
    progress: UnboundedSender<String>,
) -> CallToolResult {
    let mut observer = CallObserver {
        lines: progress,
        redactor: Redactor::default(),
        warnings: RefCell::default(),
    };
    let answer = parse(request)
        .and_then(|call| carry_out(call, defaults, process, &mut observer))
        .unwrap_or_else(|error| outcome_answer(&outcome::of_error(&error)));

    let warnings = observer.warnings.take().into_iter();
    let mut lines = answer.lines;
    lines.extend(warnings.map(|warning| format!("warning: {warning}")));

    let redactor = &observer.redactor;
    let text = ContentBlock::text(redactor.redact(&lines.join("\n")));
    let mut result = CallToolResult::success(vec![text]);
    result.structured_content =
        serde_json::from_str(&redactor.redact(&answer.json.to_string())).ok();
    result.is_error = Some(answer.is_error);
    result
}

fn parse(request: CallToolRequestParams) -> Result<Call> {
    let call = json!({"name": request.name, "arguments": request.arguments.unwrap_or_default()});
    serde_json::from_value(call).map_err(|error| {
        FailureKind::Usage.error(
            format!("the arguments do not fit: {error}"),
            "Call the tool as its schema says.",
        )
    })
}

fn carry_out(
    call: Call,
    defaults: Defaults,
    process: &Process,
    observer: &mut CallObserver,
) -> Result<Answer> {
    let mut flags = defaults.flags;
    if let Call::Verify { base, scope, .. } = &call {
        flags.base = base.clone();
        flags.only_related_tests = matches!(scope, Some(ScopeChoice::Related));
    }
    let settings = process.load_settings_without_terminal(flags)?;
    observer.redactor = settings.redactor.clone();
    let session = Session::new(&settings, &process.network, observer);
    let location_of = |path: Option<PathBuf>| process.location(path.or(defaults.path).as_deref());

    match call {
        Call::Verify {
            path,
            require,
            mutants,
            ..
        } => {
            let request = VerifyRequest {
                mutants: mutants.unwrap_or_default(),
                requirement: require.map(|choice| match choice {
                    RequirementChoice::Fixed => Requirement::Fixed,
                    RequirementChoice::NoWorse => Requirement::NoWorse,
                }),
                ..VerifyRequest::new(Change::WorkingTree, location_of(path))
            };
            Ok(outcome_answer(
                &commands::verify(session, &request)?.outcome,
            ))
        }
        Call::Test { path, files } => {
            run_tests(session, &location_of(path), files.unwrap_or_default())
        }
        Call::Locate { issue, path, top } => {
            let top = top.map_or(DEFAULT_TOP, NonZeroUsize::get);
            locate_files(session, location_of(path), &issue, top)
        }
    }
}

fn outcome_answer(outcome: &Outcome) -> Answer {
    let summary = outcome::summary(outcome, 0.0).into_iter();
    let mut lines: Vec<String> = summary.map(|(_, line)| line).collect();
    lines.extend(
        outcome
            .evidence
            .iter()
            .map(|it| evidence::report_text(it, true)),
    );
    Answer {
        lines,
        json: json!(outcome),
        is_error: outcome.status == Status::Error,
    }
}

fn run_tests(session: Session, location: &Location, files: Vec<PathBuf>) -> Result<Answer> {
    let folder = location.path.as_ref().unwrap_or(&location.current_folder);
    let files: Vec<PathBuf> = files.iter().map(|file| folder.join(file)).collect();
    let projects = commands::test(session, location, &files)?;

    let status = test::overall_status(&projects);
    let mut lines = vec![json_name(status)];
    lines.extend(projects.iter().map(test::project_text));
    let projects: Vec<Value> = projects.iter().map(project_json).collect();
    Ok(Answer {
        lines,
        json: json!({"status": status, "projects": projects}),
        is_error: false,
    })
}

/// Some clients show a model the JSON, where thousands of passing cases would fill its context.
fn project_json(project: &TestedProject) -> Value {
    let failures = project.suite.cases().iter().filter(|case| case.failed());
    let mut json = json!(project);
    json["cases"] = json!(Vec::from_iter(failures));
    json["counts"] = json!(project.suite.counts());
    json
}

fn locate_files(session: Session, location: Location, text: &str, top: usize) -> Result<Answer> {
    let issue = Issue::from_text(text)
        .ok_or_else(|| FailureKind::Usage.error("the issue is empty", "Give its text."))?;
    let request = LocateRequest {
        subject: Subject::Given(issue),
        location,
        revision: None,
        top,
        embeds_all: false,
    };

    let mut files = commands::locate(session, request)?;
    let mut lines = Vec::new();
    for file in &mut files {
        file.signals.clear();
        lines.extend(locate::file_lines(file).into_iter().map(|(_, line)| line));
    }
    if files.is_empty() {
        lines.push(locate::NO_MATCH.into());
    }
    Ok(Answer {
        lines,
        json: json!({"files": files}),
        is_error: false,
    })
}
