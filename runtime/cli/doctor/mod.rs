//! `patchproof doctor`: checks, in parallel, everything that a run depends on.

mod checks;

use std::process::ExitCode;

use anyhow::Result;
use checks::{CheckResult, CheckStatus, Checker};
use clap::Args;
use serde_json::{Value, json};

use super::flag_groups::SandboxFlags;
use super::process::Process;
use super::terminal::{Terminal, Tone};
use crate::config::Flags;
use crate::failure::FailureKind;
use crate::fleet;
use crate::skills::Catalogue;
use crate::text::json_name;

#[derive(Args)]
pub struct DoctorArguments {
    /// Run only these checks. A toolchain named here must be there
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    only: Vec<String>,
    /// List the checks
    #[arg(long)]
    list: bool,
    /// The model to check [default: the one that a run would use]
    #[arg(long, value_name = "PROVIDER/NAME")]
    model: Option<String>,
    #[command(flatten)]
    sandbox_flags: SandboxFlags,
}

pub fn run(
    arguments: DoctorArguments,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    let built_in_skills = Catalogue::load(None, &[], None).skills;
    let mut names = select_checks(checks::all_names(&built_in_skills), &arguments.only)?;
    if arguments.list {
        print_names(&names, terminal);
        return Ok(ExitCode::SUCCESS);
    }

    let flags = Flags {
        model: arguments.model,
        ..arguments.sandbox_flags.into()
    };
    let mut settings = process.load_settings(flags, terminal)?;
    let are_chosen_by_name = !arguments.only.is_empty();
    if !are_chosen_by_name {
        let configured_services = fleet::configured_services(&settings);
        names.retain(|name| !checks::is_fleet_service(name) || configured_services.contains(name));
        names
            .retain(|name| *name != checks::EMBEDDINGS_CHECK || settings.semantic_search.is_some());
    }
    if names.contains(&"github") {
        process.find_github_token(&mut settings, terminal);
    }

    let checker = Checker {
        settings: &settings,
        network: &process.network,
        skills: &built_in_skills,
        requires_all: are_chosen_by_name,
    };
    let results = checker.run_in_parallel(&names);
    let has_panicked = results.len() < names.len();
    let has_failed = has_panicked
        || results
            .iter()
            .any(|result| result.status == CheckStatus::Failed);

    if terminal.options.json {
        let status = if has_failed { "failed" } else { "passed" };
        terminal.print_json(&json!({"status": status, "checks": results}));
    } else {
        for result in &results {
            print_result(result, terminal);
        }
    }
    Ok(if has_failed {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

/// Keeps the names that `--only` gives, or all of them without that flag.
fn select_checks<'a>(mut names: Vec<&'a str>, only: &[String]) -> Result<Vec<&'a str>> {
    if let Some(unknown) = only.iter().find(|name| !names.contains(&name.as_str())) {
        return Err(FailureKind::Usage.error(
            format!("there is no check named {unknown}"),
            format!("Choose from: {}.", names.join(", ")),
        ));
    }
    if !only.is_empty() {
        names.retain(|name| only.iter().any(|wanted| wanted == name));
    }
    Ok(names)
}

fn print_names(names: &[&str], terminal: &Terminal) {
    if terminal.options.json {
        let checks: Vec<Value> = names.iter().map(|name| json!({"name": name})).collect();
        terminal.print_json(&json!({"checks": checks}));
    } else {
        terminal.print(Tone::Plain, &names.join("\n"));
    }
}

fn print_result(result: &CheckResult, terminal: &Terminal) {
    let tone = match result.status {
        CheckStatus::Passed => Tone::Plain,
        CheckStatus::Missing => Tone::Quiet,
        CheckStatus::Failed => Tone::Bad,
    };
    let status = json_name(result.status);
    terminal.print(
        tone,
        &format!("{status:<8}{:<12}{}", result.name, result.detail),
    );
    if let Some(hint) = &result.hint {
        // The hint lines up with the detail.
        terminal.print(Tone::Plain, &format!("{:20}{hint}", ""));
    }
}
