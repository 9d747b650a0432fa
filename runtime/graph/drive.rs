//! Takes a run through its stages, from the start or from where it stopped.

use anyhow::Result;

use super::events::Observer;
use super::preflight::{self, Equipment, Site};
use super::session::Run;
use super::state::{Phase, Stage};
use super::{
    Event, Outcome, Request, Resumable, attempts, execute, load_context, outcome, plan, publish,
};
use super::{push_access, read_issue, reflect, respond, review, route, test};
use crate::config::Settings;
use crate::network::Network;

/// Fails only if there is nowhere to keep a journal. Every other end is an [`Outcome`].
pub fn run(
    run_id: &str,
    request: Request,
    settings: &Settings,
    network: &Network,
    observer: &dyn Observer,
) -> Result<Outcome> {
    let mut run = Run::start(run_id, settings, network, observer, request.goal)?;
    run.request = Some(request.clone());
    let result = drive(&mut run, &request);
    Ok(outcome::conclude(&run, result))
}

/// A run that has ended gives its outcome again.
pub fn resume(
    stopped: Resumable,
    settings: &Settings,
    network: &Network,
    observer: &dyn Observer,
) -> Result<Outcome> {
    let (mut run, request) = stopped.into_run(settings, network, observer)?;
    let mut result = Ok(());
    if run.state.phase != Phase::Ended {
        // New limits, or the wish to publish, hold for the next resume too.
        run.checkpoint();
        run.emit(Event::Resumed {
            stage: run.state.stage,
            total: run.state.usage,
        });
        result = drive(&mut run, &request);
    }
    Ok(outcome::conclude(&run, result))
}

fn drive(run: &mut Run, request: &Request) -> Result<()> {
    run.pass(Stage::Preflight)?;
    let mut site = preflight::site(run, request)?;
    let equipment = run
        .state
        .needs_model()
        .then(|| preflight::equip(run, &site, request))
        .transpose()?;
    run.pass(Stage::ReadIssue)?;
    read_issue::check_sender(run, &site, request)?;
    let result = work_on(run, &mut site, equipment, request);
    let responded = respond::run(run, &site, request, &result);
    result.and(responded).map(|()| run.reach(Phase::Ended))
}

fn work_on(
    run: &mut Run,
    site: &mut Site,
    equipment: Option<Equipment>,
    request: &Request,
) -> Result<()> {
    read_issue::run(run, site, request)?;
    push_access::secure(run, site)?;
    run.pin(site);
    if let Some(equipment) = equipment {
        respond::show_progress(run, site, request);
        if request.attempts > 1 {
            attempts::run(run, site, equipment, request)
        } else {
            solve(run, site, equipment, request)
        }?;
    }
    if run.state.stage == Stage::Publish && run.state.phase != Phase::Done {
        run.announce();
        publish::run(run, site, request.force)?;
        run.reach(Phase::Done);
    }
    Ok(())
}

/// The stages that need the private copy. Ends with the run's last stage done, or with publishing due.
pub(super) fn solve(
    run: &mut Run,
    site: &Site,
    equipment: Equipment,
    request: &Request,
) -> Result<()> {
    run.pass(Stage::LoadContext)?;
    let work = &mut load_context::run(run, site, equipment, request)?;
    if run.state.stage != Stage::LoadContext {
        run.announce();
    }
    loop {
        match run.state.stage {
            Stage::Preflight | Stage::ReadIssue | Stage::LoadContext | Stage::Publish => {}
            Stage::Plan => plan::run(run, site, work)?,
            Stage::ExecuteStep => execute::run(run, work)?,
            Stage::Reflect => reflect::run(run),
            Stage::Test => {
                respond::show_progress(run, site, request);
                test::run(run, work)?;
            }
            Stage::Review => review::run(run, work)?,
        }
        match route::next(&run.state) {
            None => {
                run.reach(Phase::Done);
                return Ok(());
            }
            Some(Stage::Publish) => return run.move_to(Stage::Publish),
            Some(stage) => run.enter(stage)?,
        }
    }
}
