//! `patchproof eval`: runs instances in SWE-bench's format, and grades the patches.
//!
//! `docs/evaluating.md` is its manual.

mod clones;
mod evaluator;
mod instances;
mod report;
mod results;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use clap::Args;
use evaluator::Evaluator;
use instances::Instance;
use results::{Record, ResultsFolder};

use super::flag_groups::{ModelFlags, SandboxFlags};
use super::process::Process;
use super::terminal::{Terminal, Tone};
use crate::config::Settings;
use crate::failure::FailureKind;
use crate::network::Interrupt;
use crate::run::Status;
use crate::sandbox::Sandbox;

#[derive(Args)]
pub struct EvalArguments {
    /// Instances in SWE-bench's format, as JSON lines or a JSON list
    data: PathBuf,
    /// The folder for the results. What it has already is not done again
    #[arg(long, value_name = "DIR", default_value = "patchproof-eval")]
    out: PathBuf,
    /// Only the first N instances
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Only these instances
    #[arg(long, value_name = "ID,ID", value_delimiter = ',')]
    only: Vec<String>,
    /// How many instances go on at once
    #[arg(long, value_name = "N", default_value = "2")]
    jobs: NonZeroUsize,
    /// A folder with clones, named owner/name, owner__name or name [default: cloned from GitHub]
    #[arg(long, value_name = "DIR")]
    clones: Option<PathBuf>,
    /// Only write the predictions
    #[arg(long)]
    no_judge: bool,
    /// Independent attempts at each instance
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u32).range(1..=16))]
    attempts: u32,
    #[command(flatten)]
    sandbox_flags: SandboxFlags,
    #[command(flatten)]
    model_flags: ModelFlags,
}

pub fn run(
    arguments: EvalArguments,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    let instances = select_instances(&arguments)?;
    let flags = arguments
        .model_flags
        .apply_to(arguments.sandbox_flags.into());
    let settings = process.load_settings(flags.clone(), terminal)?;
    let model = settings.model.clone()?.name();
    let interrupt = &process.network.interrupt;
    refuse_sandbox_with_network(&settings, interrupt)?;

    let results = ResultsFolder::open(&arguments.out)?;
    // This reads every record, so one from another model is found before anything is spent.
    results.write_predictions(&model)?;
    let mut records = Vec::new();
    for instance in &instances {
        records.push(results.read_record(&instance.instance_id, &model)?);
    }

    let evaluator = Evaluator {
        process,
        terminal,
        results: &results,
        flags,
        clones_folder: arguments.clones,
        attempts: arguments.attempts,
        grades_patches: !arguments.no_judge,
    };
    evaluate_in_parallel(&evaluator, &instances, &mut records, arguments.jobs);
    terminal.end_status();

    let predictions = results.write_predictions(&model)?;
    Ok(report::print_totals(
        &records,
        &predictions,
        interrupt.is_raised(),
        terminal,
    ))
}

/// Reads the instances, and applies `--only` and `--limit`.
fn select_instances(arguments: &EvalArguments) -> Result<Vec<Instance>> {
    let mut instances = instances::read(&arguments.data)?;
    for id in &arguments.only {
        if !instances.iter().any(|instance| instance.instance_id == *id) {
            return Err(FailureKind::Usage.error(
                format!("there is no instance {id}"),
                "Give --only values of instance_id.",
            ));
        }
    }
    if !arguments.only.is_empty() {
        instances.retain(|instance| arguments.only.contains(&instance.instance_id));
    }
    if let Some(limit) = arguments.limit {
        instances.truncate(limit.get());
    }
    Ok(instances)
}

fn refuse_sandbox_with_network(settings: &Settings, interrupt: &Interrupt) -> Result<()> {
    let (sandbox, _) = Sandbox::probe(&settings.sandbox, interrupt)?;
    if sandbox.allows_network() {
        return Err(FailureKind::Usage.error(
            "with this sandbox the model could fetch the accepted fixes",
            "Use one without the network.",
        ));
    }
    Ok(())
}

/// Completes each instance's record on one of `jobs` threads, and prints a line when it is done.
fn evaluate_in_parallel(
    evaluator: &Evaluator,
    instances: &[Instance],
    records: &mut [Record],
    jobs: NonZeroUsize,
) {
    let total = instances.len();
    let done_count = AtomicUsize::new(0);
    let queue = Mutex::new(instances.iter().zip(records));
    let take_next = || {
        if evaluator.process.network.interrupt.is_raised() {
            return None;
        }
        queue.lock().ok()?.next()
    };

    let work_through_queue = || {
        while let Some((instance, record)) = take_next() {
            let result = evaluator.complete_record(instance, record);
            let failure = result.err().map(|error| format!("{error:#}"));
            // If the failure came after the run, the record keeps the reason that the run gave.
            if let Some(failure) = &failure
                && record.status == Status::Error
            {
                record.reason.clone_from(failure);
            }
            let number = done_count.fetch_add(1, Ordering::Relaxed) + 1;
            let line = format!(
                "[{number}/{total}] {}",
                report::describe_record(record, failure)
            );
            evaluator.terminal.eprint(Tone::Plain, &line);
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..jobs.get().min(total) {
            scope.spawn(work_through_queue);
        }
    });
}
