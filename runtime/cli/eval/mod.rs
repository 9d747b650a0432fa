//! `patchproof eval`. `docs/evaluating.md` is its manual.

mod instances;
mod results;
mod trial;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};
use clap::Args;
use results::{Record, Results, Totals};
use serde_json::json;
use trial::Course;

use super::arguments::{Confinement, Spending};
use super::process::Process;
use super::result::print_json;
use super::terminal::{Terminal, Tone};
use crate::failure::FailureKind;
use crate::model::Usage;
use crate::run::Status;
use crate::sandbox::Sandbox;
use crate::testbed::Grade;
use crate::text;
use crate::text::json_name;

#[derive(Args)]
pub struct Eval {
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
    confinement: Confinement,
    #[command(flatten)]
    spending: Spending,
}

pub fn run(
    arguments: Eval,
    json: bool,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    let mut instances = instances::read(&arguments.data)?;
    if let Some(id) = arguments
        .only
        .iter()
        .find(|id| instances.iter().all(|own| own.instance_id != **id))
    {
        return Err(FailureKind::Usage.error(
            format!("there is no instance {id}"),
            "Give --only values of instance_id.",
        ));
    }
    instances.retain(|own| arguments.only.is_empty() || arguments.only.contains(&own.instance_id));
    instances.truncate(arguments.limit.map_or(usize::MAX, Into::into));

    let flags = arguments.spending.onto(arguments.confinement.into());
    let (settings, interrupt) = (
        process.settings(flags.clone(), terminal)?,
        &process.network.interrupt,
    );
    let model = settings.model.clone()?.name();
    let leaky = FailureKind::Usage.error(
        "with this sandbox the model could fetch the accepted fixes",
        "Use one without the network.",
    );
    ensure!(
        !Sandbox::probe(&settings.sandbox, interrupt)?
            .0
            .allows_network(),
        leaky
    );
    let results = &Results::open(&arguments.out)?;
    // Finds another model's records before anything is spent.
    results.write_predictions(&model)?;
    let mut records = instances
        .iter()
        .map(|own| results.record(&own.instance_id, &model))
        .collect::<Result<Vec<_>>>()?;

    let (terminal, clones, judges) = (&*terminal, arguments.clones, !arguments.no_judge);
    let course = Course {
        process,
        terminal,
        results,
        flags,
        clones,
        attempts: arguments.attempts,
        judges,
    };
    let (waiting, done) = (
        Mutex::new(instances.iter().zip(&mut records)),
        AtomicUsize::new(0),
    );
    let next = || {
        waiting
            .lock()
            .ok()?
            .next()
            .filter(|_| !interrupt.is_raised())
    };
    let work = || {
        while let Some((instance, record)) = next() {
            let failure = course
                .complete(instance, record)
                .err()
                .map(|error| format!("{error:#}"));
            if let Some(failure) = failure.clone().filter(|_| record.status == Status::Error) {
                record.reason = failure;
            }
            let number = done.fetch_add(1, Ordering::Relaxed) + 1;
            terminal.say(
                Tone::Plain,
                &format!(
                    "[{number}/{}] {}",
                    instances.len(),
                    describe(record, failure)
                ),
            );
        }
    };
    std::thread::scope(|scope| {
        (0..arguments.jobs.get().min(instances.len())).for_each(|_| drop(scope.spawn(work)))
    });
    terminal.end_status();

    let (predictions, totals) = (results.write_predictions(&model)?, Totals::of(&records));
    let is_whole = totals.errors == 0 && !interrupt.is_raised();
    if json {
        let status = if is_whole { "done" } else { "error" };
        let report = json!({"status": status, "totals": totals, "predictions": predictions.to_string_lossy(), "instances": records});
        print_json(&report, &terminal.redactor);
    } else {
        terminal.print(
            Tone::Plain,
            &format!(
                "{}\npredictions: {}",
                summary(&totals),
                predictions.display()
            ),
        );
    }
    if !is_whole {
        terminal.say(
            Tone::Notice,
            "Some instances are not finished. Run this again to go on with them.",
        );
    }
    Ok(if is_whole {
        ExitCode::SUCCESS
    } else {
        ExitCode::from(4)
    })
}

fn describe(record: &Record, failure: Option<String>) -> String {
    let more = match (failure, &record.judgement) {
        (Some(failure), _) => failure,
        (_, Some(Grade::Resolved { .. })) => "resolved".into(),
        (_, Some(Grade::Unresolved { tests, failing })) => {
            format!("not resolved: {} of {tests} tests fail", failing.len())
        }
        (_, Some(Grade::Unjudged { reason })) => format!("not judged: {reason}"),
        (_, None) => record.reason.clone(),
    };
    format!(
        "{}: {}; {}",
        record.instance_id,
        json_name(record.status),
        text::truncate(more.lines().next().unwrap_or_default(), 200)
    )
}

fn summary(totals: &Totals) -> String {
    let Totals {
        instances,
        errors,
        judged,
        resolved,
        verified,
        verified_and_judged,
        verified_and_resolved,
        ..
    } = totals;
    let cost = Usage {
        cost_usd: totals.cost_usd,
        ..Usage::default()
    }
    .cost_text();
    format!(
        "instances: {instances}, of which {errors} ended in an error\nresolved: {resolved} of the {judged} that could be judged\n\
         verified: {verified}; right were {verified_and_resolved} of the {verified_and_judged} that could be judged\n\
         the runs took {:.0} s in all; {cost}",
        totals.seconds
    )
}
