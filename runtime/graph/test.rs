//! The runtime takes the evidence.

use anyhow::Result;

use super::Event;
use super::session::{Run, Work};

pub fn run(run: &mut Run, work: &mut Work) -> Result<()> {
    let (bench, draft) = (
        work.toolbox.bench.get(&run.progress())?,
        &mut work.toolbox.draft,
    );
    let evidence = match &run.state.evidence {
        None => bench.measure(&draft.tree, &work.overrides, &run.progress())?,
        // A second visit in one cycle: the review approved the code over its own failing tests.
        Some(first) => {
            run.warn("The review finds the failing new tests wrong, so they are dropped.");
            let (tree, evidence) =
                bench.drop_broken_tests(&draft.tree, first, &work.overrides, &run.progress())?;
            draft.tree = tree;
            run.keep_patch(&work.origin, &draft.tree)?;
            evidence
        }
    };
    run.emit(Event::Measured {
        evidence: &evidence,
    });
    run.state.evidence = Some(evidence);
    Ok(())
}
