//! What must hold when runs are made before the rules ask for them.

use super::generate::{generate, world_count};
use super::properties::{PROPERTIES_OF_THE_VERDICT, has_fatal_test};
use super::runner::Judgement;
use super::world::World;
use crate::evidence::{Purpose, TestRun, TreeKind};

const DEFAULT_WORLD_COUNT: u64 = 1000;

fn runs_of(judgement: &Judgement) -> &[TestRun] {
    &judgement.measurement.projects[0].runs
}

#[test]
fn early_runs_weaken_no_verdict_and_leave_a_run_on_before_that_is_alone() {
    let mut early_count = 0;
    for seed in 0..world_count(DEFAULT_WORLD_COUNT) {
        // A cut goes by the number of a run, which early runs would shift.
        let world = World {
            cut_run: None,
            ..generate(seed)
        };
        let judgement = Judgement::with_early_runs(&world);

        for (name, property) in PROPERTIES_OF_THE_VERDICT {
            assert_ne!(property(&world, &judgement), Some(false), "{name}: {seed}");
        }
        if world.is_steady() && !has_fatal_test(&world) {
            let usual_verdict = Judgement::of(&world).verdict();
            assert_eq!(judgement.verdict(), usual_verdict, "seed {seed}");
        }

        let early_runs = || runs_of(&judgement).iter().filter(|run| run.is_parallel);
        let on_before = early_runs().filter(|run| run.request.tree == TreeKind::Before);
        assert!(on_before.count() <= 2, "seed {seed}");
        let is_whole = |run: &TestRun| run.request.purpose == Purpose::RepeatAll;
        assert!(!early_runs().any(is_whole), "seed {seed}");
        early_count += early_runs().count();
    }
    assert!(early_count > 0);
}
