//! `patchproof init`: writes patchproof.toml, and proves it by running the tests.

use std::num::NonZeroU32;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::flag_groups::TestingFlags;
use super::labels::usage_label;
use super::outcome::ERROR_EXIT_STATUS;
use super::process::Process;
use super::progress::ProgressPrinter;
use super::terminal::{Terminal, Tone};
use super::test::print_suites;
use crate::commands::{self, InitRequest, Initialised};
use crate::config::{Flags, Limits};
use crate::model::Model;
use crate::run::Session;

#[derive(Args)]
pub struct InitArguments {
    /// If the tests do not work, let this model repair the settings
    #[arg(long, value_name = "PROVIDER/NAME")]
    model: Option<String>,
    /// Stop before a model call that is expected to pass this sum [default: 5]
    #[arg(long, value_name = "USD", requires = "model")]
    max_cost: Option<f64>,
    /// Stop after this many model calls [default: 30]
    #[arg(long, value_name = "N", requires = "model")]
    max_turns: Option<NonZeroU32>,
    /// Let a repair replace the patchproof.toml that you have
    #[arg(long, requires = "model")]
    force: bool,
    #[command(flatten)]
    testing: TestingFlags,
}

pub fn run(
    arguments: InitArguments,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    let location = process.location(arguments.testing.path.as_deref());
    let uses_model = arguments.model.is_some();
    let flags = Flags {
        model: arguments.model,
        limits: Limits {
            cost: arguments.max_cost,
            turns: arguments.max_turns,
            ..Limits::default()
        },
        ..arguments.testing.into()
    };
    let settings = process.load_settings(flags, terminal)?;
    let endpoint = uses_model.then(|| settings.model.clone()).transpose()?;
    let request = InitRequest {
        location,
        model: endpoint.map(|endpoint| Model::Live(Box::new(endpoint))),
        may_replace: arguments.force,
    };

    let progress = ProgressPrinter::new(terminal, &process.network.interrupt);
    let session = Session::new(&settings, &process.network, &progress);
    let result = commands::init(session, request)?;
    terminal.end_status();

    let report = Report::of(&result, uses_model);
    if terminal.options.json {
        terminal.print_json(&json!({
            "status": report.status,
            "reason": report.reason,
            "hint": report.hint,
            "path": result.path.to_string_lossy(),
            "written": result.is_written,
            "diff": result.diff,
            "projects": result.projects,
            "usage": result.usage,
        }));
    } else {
        report.print(&result, terminal);
    }
    Ok(ExitCode::from(if result.works {
        0
    } else {
        ERROR_EXIT_STATUS
    }))
}

/// The words in which the result is told.
struct Report {
    status: &'static str,
    reason: String,
    hint: String,
}

impl Report {
    fn of(result: &Initialised, uses_model: bool) -> Self {
        let has_unwritten_repair = !result.is_written && !result.diff.is_empty();
        let settings = if result.is_written {
            "the new patchproof.toml"
        } else if has_unwritten_repair {
            "this change to your patchproof.toml"
        } else {
            "your patchproof.toml"
        };

        let reason = match &result.failure {
            _ if result.works => format!("The tests work with {settings}."),
            Some(failure) => format!("The tests do not run with {settings}: {}", failure.message),
            None => format!("Too few tests pass with {settings}."),
        };
        let failure_hint = result
            .failure
            .as_ref()
            .and_then(|failure| failure.hint.clone());
        let hint = if has_unwritten_repair {
            "Your file is unchanged. Apply the diff, or pass --force.".into()
        } else if result.works {
            "Read the file, and commit it.".into()
        } else {
            let hint = failure_hint.unwrap_or("Mend it; docs/settings.md lists its keys.".into());
            let offer = " Or pass --model, to let a model try.";
            hint + if uses_model { "" } else { offer }
        };

        Self {
            status: if result.works { "passed" } else { "error" },
            reason,
            hint,
        }
    }

    fn print(&self, result: &Initialised, terminal: &Terminal) {
        print_suites(&result.projects, terminal);
        if !result.diff.is_empty() {
            terminal.print_diff(&result.diff);
        }
        let tone = if result.works { Tone::Good } else { Tone::Bad };
        terminal.print(tone, &format!("{}: {}", self.status, self.reason));
        terminal.print(Tone::Plain, &format!("  next: {}", self.hint));
        if let Some(usage) = result.usage {
            terminal.print(Tone::Plain, &format!("  {}", usage_label(usage)));
        }
    }
}
