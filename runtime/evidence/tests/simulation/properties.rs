//! What must hold of the verdict in every world.

use std::collections::BTreeMap;

use super::generate::{generate, single_test, world_count};
use super::runner::{Judgement, Sighting};
use super::world::{Behaviour, Builds, Cache, Fate, OutsideFailure, World};
use crate::evidence::Verdict::{Failed, Verified};
use crate::evidence::tests::driver::measurement_of;
use crate::evidence::{CaseStatus, Measurement, Purpose, TreeKind, judge, report_text, verdict};

const DEFAULT_WORLD_COUNT: u64 = 3000;
const MAX_DESCRIBED_WORLDS: usize = 3;
/// These worlds have ways of hiding harm that turn up only a few times in a million.
const RARE_SEEDS: [u64; 7] = [105112, 398932, 410653, 457653, 647611, 891581, 950590];
/// A property that needs a second judgement is checked in one world out of this many.
const SECOND_JUDGEMENT_INTERVAL: u64 = 4;

/// Returns whether a property holds in a world, or `None` if it says nothing about that world.
pub type Property = fn(&World, &Judgement) -> Option<bool>;

pub const PROPERTIES_OF_THE_VERDICT: [(&str, Property); 8] = [
    ("a steady break is never verified", |world, judgement| {
        let is_verified = judgement.verdict() == Some(Verified);
        world.has_steady_break().then_some(!is_verified)
    }),
    ("a steady break fails", |world, judgement| {
        let verdict = judgement.verdict()?;
        (world.has_steady_break() && !world.is_too_slow).then_some(verdict == Failed)
    }),
    ("other harm is never verified", |world, judgement| {
        let is_harmful =
            world.has_newly_skipped_test() || world.outside_failure == OutsideFailure::OnNewCode;
        is_harmful.then_some(judgement.verdict() != Some(Verified))
    }),
    ("a useless fix is never verified", |world, judgement| {
        // With such a runner, an old crash takes the patch's tests down with it on before.
        let is_useless = world.is_fix_useless() && !world.reports_at_end;
        is_useless.then_some(judgement.verdict() != Some(Verified))
    }),
    ("an unfinished run is never verified", |_, judgement| {
        let after_run = judgement.measurement.projects[0].full_after_run()?;
        let is_unfinished = after_run.suite.unfinished.is_some();
        is_unfinished.then_some(judgement.verdict() != Some(Verified))
    }),
    ("a harmless patch never fails", |world, judgement| {
        let verdict = judgement.verdict()?;
        // The second run is the full one on after, and a patch is blamed if that one dies.
        let can_finish = world.cut_run != Some(1) && !has_fatal_test(world);
        (world.is_harmless() && can_finish).then_some(verdict != Failed)
    }),
    ("a sound fix is verified", is_sound_fix_verified),
    ("a fixed test is proved", are_fixed_tests_proved),
];

/// These go by the order in which the runs were made.
const PROPERTIES_OF_THE_REPORT: [(&str, Property); 2] = [
    ("every candidate is reported", are_candidates_reported),
    ("unfinished old tests are reported", |_, judgement| {
        let last_run = judgement.measurement.projects[0].runs.last()?;
        let is_unfinished =
            last_run.request.tree == TreeKind::OldTests && last_run.suite.unfinished.is_some();
        is_unfinished.then_some(!judgement.evidence.as_ref()?.changed.is_empty())
    }),
];

const PROPERTIES_OF_TWO_JUDGEMENTS: [(&str, Property); 5] = [
    ("the order of cases changes nothing", |world, judgement| {
        is_verdict_kept(world, judgement, |world| {
            fastrand::Rng::with_seed(world.luck).shuffle(&mut world.tests);
        })
    }),
    ("a warm cache changes nothing", |world, judgement| {
        let other_cache = match world.cache {
            Cache::Cold => Cache::Warm,
            Cache::Warm => Cache::Cold,
            Cache::Stale => return None,
        };
        is_verdict_kept(world, judgement, |world| world.cache = other_cache)
    }),
    ("a passing test changes nothing", |world, judgement| {
        // One more test can make an unusable base usable, or a slow run plainly slow.
        judgement.evidence.as_ref().filter(|_| !world.is_too_slow)?;
        is_verdict_kept(world, judgement, |world| {
            let passes = Behaviour::Passes;
            let test = single_test(
                world.tests.len(),
                world.files.len(),
                Fate::Kept,
                passes,
                passes,
            );
            world.files.push(Builds::Always);
            world.tests.push(test);
        })
    }),
    (
        "the order of projects changes nothing",
        is_project_order_moot,
    ),
    ("stored observations judge alike", |_, judgement| {
        let json = serde_json::to_string(&judgement.measurement).unwrap();
        let stored: Measurement = serde_json::from_str(&json).unwrap();
        let evidence = serde_json::to_value(judge(&stored).ok()).unwrap();
        Some(evidence == serde_json::to_value(&judgement.evidence).unwrap())
    }),
];

/// Returns whether a crash or a hang can leave a run without any results.
pub fn has_fatal_test(world: &World) -> bool {
    let is_fatal = |behaviour| matches!(behaviour, Behaviour::Crashes | Behaviour::Hangs);
    let mut rows = world.rows();
    world.reports_at_end && rows.any(|row| is_fatal(row.on_old_code) || is_fatal(row.on_new_code))
}

fn is_sound_fix_verified(world: &World, judgement: &Judgement) -> Option<bool> {
    // A skipped row can shift into the place of a passing one, which then counts as lost.
    let has_skips = world.rows().any(|row| row.on_new_code == Behaviour::Skips);
    let is_undisturbed = world.cut_run.is_none() && !world.is_too_slow && !has_fatal_test(world);
    let is_sound = world.is_harmless() && world.has_regression_test();
    (is_sound && is_undisturbed && !has_skips).then_some(judgement.verdict() == Some(Verified))
}

fn sightings_of(
    judgement: &Judgement,
    row_number: usize,
    tree: TreeKind,
) -> impl Iterator<Item = &Sighting> {
    let sightings = judgement.sightings.iter();
    sightings.filter(move |sighting| sighting.row_number == row_number && sighting.tree == tree)
}

/// A fixed test has its id from after. It never passed on before, and on after it passed three
/// times and never failed.
fn are_fixed_tests_proved(_: &World, judgement: &Judgement) -> Option<bool> {
    let fixed = &judgement.evidence.as_ref()?.fixed;
    let is_proved = |id: &String| {
        let Some(&row_number) = judgement.rows_by_id.get(id) else {
            return false;
        };
        let passed = |sighting: &Sighting| sighting.status == CaseStatus::Passed;
        let on_after = || sightings_of(judgement, row_number, TreeKind::After);

        !sightings_of(judgement, row_number, TreeKind::Before).any(passed)
            && on_after().all(passed)
            && on_after().filter(|run| run.has_run_finished).count() >= 3
    };
    (!fixed.is_empty()).then(|| fixed.iter().all(|finding| is_proved(&finding.id)))
}

/// A test that passed on after and then failed in its first run on before is in some list.
fn are_candidates_reported(world: &World, judgement: &Judgement) -> Option<bool> {
    let evidence = judgement.evidence.as_ref()?;
    let is_candidate = |row_number| {
        let first_on = |tree| sightings_of(judgement, row_number, tree).next();
        first_on(TreeKind::After).is_some_and(|first| first.status == CaseStatus::Passed)
            && first_on(TreeKind::Before)
                .is_some_and(|first| first.status == CaseStatus::Failed && first.has_run_finished)
    };
    let is_reported = |id: &String| {
        let lists = [&evidence.fixed, &evidence.flaky, &evidence.broken];
        lists.into_iter().flatten().any(|finding| finding.id == *id)
    };

    // A runner that runs everything also shows tests that nobody was looking at, and so does the
    // last run, if it checks a moved failure with the whole suite on before.
    let last_request = &judgement.measurement.projects[0].runs.last()?.request;
    let has_checked_a_move =
        last_request.tree == TreeKind::Before && last_request.purpose == Purpose::RepeatAll;
    let mut rows = judgement.rows_by_id.iter();
    (!world.ignores_selection && !has_checked_a_move)
        .then(|| rows.all(|(id, &row_number)| !is_candidate(row_number) || is_reported(id)))
}

/// Returns whether `change` leaves the verdict alone, in a world where chance plays no part.
fn is_verdict_kept(
    world: &World,
    judgement: &Judgement,
    change: impl FnOnce(&mut World),
) -> Option<bool> {
    if !world.is_steady() || world.cut_run.is_some() || has_fatal_test(world) {
        return None;
    }
    let mut changed_world = world.clone();
    change(&mut changed_world);
    Some(Judgement::of(&changed_world).verdict() == judgement.verdict())
}

/// Judges the world together with a second project, which is the same one with other luck.
fn is_project_order_moot(world: &World, judgement: &Judgement) -> Option<bool> {
    let other_world = World {
        luck: world.luck.wrapping_add(1),
        is_too_slow: !world.is_too_slow,
        cut_run: None,
        ..world.clone()
    };
    let mut projects = Judgement::of(&other_world).measurement.projects;
    projects.extend(judgement.measurement.projects.clone());

    let mut measurement = measurement_of(world.patch_facts(), projects);
    let (first_verdict, _) = verdict(&judge(&measurement).ok()?);
    measurement.projects.reverse();
    let (second_verdict, _) = verdict(&judge(&measurement).ok()?);
    Some(first_verdict == second_verdict)
}

/// Describes a world, with each run that was made in it and the report.
fn describe(seed: u64) -> String {
    let world = generate(seed);
    let judgement = Judgement::of(&world);

    let mut lines = vec![format!("seed {seed}: {world:?}")];
    for run in &judgement.measurement.projects[0].runs {
        let cases = run.suite.cases().iter();
        let results: Vec<_> = cases.map(|case| (&case.id, case.status)).collect();
        let request = &run.request;
        lines.push(format!(
            "{:?} {:?}: {results:?}",
            request.tree, request.purpose
        ));
    }
    lines.extend(
        judgement
            .evidence
            .map(|evidence| report_text(&evidence, false)),
    );
    lines.join("\n")
}

#[test]
#[expect(clippy::print_stderr, reason = "a long run reports its figures")]
fn the_properties_hold_in_every_world() {
    let mut check_counts: BTreeMap<&str, u64> = BTreeMap::new();
    let mut failing_seeds: BTreeMap<&str, Vec<u64>> = BTreeMap::new();
    let mut most_runs = 0;

    let ordinary_seeds = 0..world_count(DEFAULT_WORLD_COUNT);
    for seed in ordinary_seeds.chain(RARE_SEEDS) {
        let world = generate(seed);
        let judgement = Judgement::of(&world);
        most_runs = most_runs.max(judgement.measurement.projects[0].runs.len());

        let mut properties = PROPERTIES_OF_THE_VERDICT.to_vec();
        properties.extend(PROPERTIES_OF_THE_REPORT);
        if seed % SECOND_JUDGEMENT_INTERVAL == 0 {
            properties.extend(PROPERTIES_OF_TWO_JUDGEMENTS);
        }
        for (name, property) in properties {
            let outcome = property(&world, &judgement);
            *check_counts.entry(name).or_default() += u64::from(outcome.is_some());
            if outcome == Some(false) {
                failing_seeds.entry(name).or_default().push(seed);
            }
        }
    }
    eprintln!("at most {most_runs} runs; worlds for each property: {check_counts:#?}");

    let mut complaints = Vec::new();
    for (name, seeds) in failing_seeds {
        complaints.push(format!("NOT TRUE for the seeds {seeds:?}: {name}"));
        complaints.extend(seeds.into_iter().take(MAX_DESCRIBED_WORLDS).map(describe));
    }
    assert!(complaints.is_empty(), "{}", complaints.join("\n\n"));
    for (name, count) in check_counts {
        assert!(count > 0, "no world tried whether {name}");
    }
}
