//! Measures what one flaky old test does to the verdict. `docs/evidence.md` has the figures.

use super::generate::{single_test, world_count};
use super::runner::Judgement;
use super::world::Behaviour::{self, Fails, Flakes, FlakesInSuite, Passes};
use super::world::{Fate, World};
use crate::evidence::Verdict::{self, Failed, Verified};

const DEFAULT_WORLD_COUNT: u64 = 300;
/// The old test fails in this many runs out of 100.
const CHANCES: [u32; 5] = [1, 2, 5, 10, 20];

/// Returns, for each chance, in what percentage of worlds a fix with a sound new test gets
/// `verdict`. `old_test` gives the behaviour of one more test, on the old code and on the new.
#[expect(clippy::print_stderr, reason = "a long run reports its figures")]
fn percentages(title: &str, verdict: Verdict, old_test: fn(u32) -> [Behaviour; 2]) -> [f64; 5] {
    let count = world_count(DEFAULT_WORLD_COUNT);
    let percentages = CHANCES.map(|chance| {
        let [on_old_code, on_new_code] = old_test(chance);
        let tests = vec![
            single_test(0, 0, Fate::Added, Fails, Passes),
            single_test(1, 1, Fate::Kept, on_old_code, on_new_code),
        ];
        let has_verdict = |&luck: &u64| {
            let world = World::plain(luck, tests.clone());
            Judgement::of(&world).verdict() == Some(verdict)
        };
        100.0 * (0..count).filter(has_verdict).count() as f64 / count as f64
    });
    eprintln!("{title}, at {CHANCES:?} failures in 100: {percentages:.2?} %");
    percentages
}

fn mean(percentages: [f64; 5]) -> f64 {
    percentages.iter().sum::<f64>() / percentages.len() as f64
}

#[test]
fn a_flaky_old_test_seldom_fails_a_sound_fix() {
    let anywhere = percentages("wrong failed", Failed, |chance| [Flakes(chance); 2]);
    assert!(mean(anywhere) < 0.7);

    let in_suite = |chance| [FlakesInSuite(chance); 2];
    let only_in_suite = percentages("wrong failed, flaky in the suite only", Failed, in_suite);
    assert!(mean(only_in_suite) < 1.5);
}

#[test]
fn a_flaky_old_test_seldom_hides_that_the_patch_breaks_it_for_good() {
    let hidden = percentages("wrong verified", Verified, |chance| [Flakes(chance), Fails]);
    assert!(mean(hidden) < 2.0);
}
