//! Records the plan beside what was done. It calls no model.

use super::Event;
use super::events::StepRecord;
use super::session::Run;

pub fn run(run: &mut Run) {
    // The cycle's work is over, so it gets evidence and a review of its own.
    (run.state.evidence, run.state.review) = (None, None);
    let steps = run
        .state
        .plan
        .steps
        .iter()
        .zip(&run.state.done)
        .map(|(planned, done)| StepRecord { planned, done });
    run.emit(Event::Reflected {
        steps: steps.collect(),
        files: &run.state.files,
    });
    // The pull request's own evidence would pass for that of a change.
    if run.state.follow_up.is_some() && run.state.tree.is_none() {
        run.state.declined = Some(format!("It changed nothing. {}", run.state.done.join(" ")));
    }
}
