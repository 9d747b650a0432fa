//! Makes a small world from a seed. Most of each world is ordinary, so that one oddity can decide.

use fastrand::Rng;

use super::world::Behaviour::{
    Crashes, Fails, FailsAlone, FailsInSuite, Flakes, FlakesInSuite, Hangs, Passes, Skips,
};
use super::world::{Behaviour, Builds, Cache, Fate, IdStyle, OutsideFailure, Row, Test, World};

const FILE_COUNT: usize = 3;
const MAX_ROWS: usize = 4;

/// Returns how many worlds a test should try. `SIMULATED_WORLDS` overrides `default`.
#[expect(clippy::disallowed_methods, reason = "this is a setting of the tests")]
pub fn world_count(default: u64) -> u64 {
    match std::env::var("SIMULATED_WORLDS") {
        Ok(count) => count.parse().unwrap(),
        Err(_) => default,
    }
}

pub fn generate(seed: u64) -> World {
    let mut rng = Rng::with_seed(seed);

    let mut tests: Vec<Test> = (0..rng.usize(0..=3))
        .map(|index| random_test(&mut rng, index))
        .collect();
    if percent(&mut rng, 80) {
        let file = rng.usize(..FILE_COUNT);
        tests.push(single_test(tests.len(), file, Fate::Added, Fails, Passes));
    }

    let builds = [
        (Builds::Always, 88),
        (Builds::NotOnBefore, 8),
        (Builds::Never, 3),
        (Builds::NotOnNewCode, 1),
    ];
    let outside_failures = [
        (OutsideFailure::Never, 85),
        (OutsideFailure::Always, 5),
        (OutsideFailure::InPartialRuns, 7),
        (OutsideFailure::OnNewCode, 3),
    ];
    let caches = [(Cache::Cold, 2), (Cache::Warm, 1), (Cache::Stale, 1)];
    World {
        luck: rng.u64(..),
        tests,
        files: (0..FILE_COUNT).map(|_| pick(&mut rng, &builds)).collect(),
        changes_support_file: percent(&mut rng, 20),
        outside_failure: pick(&mut rng, &outside_failures),
        cache: pick(&mut rng, &caches),
        cut_run: percent(&mut rng, 25).then(|| rng.usize(..12)),
        is_too_slow: percent(&mut rng, 3),
        ignores_selection: percent(&mut rng, 10),
        reports_at_end: percent(&mut rng, 15),
    }
}

/// Returns a test with one row. No other test of its world may have the same `index`.
pub fn single_test(
    index: usize,
    file: usize,
    fate: Fate,
    on_old_code: Behaviour,
    on_new_code: Behaviour,
) -> Test {
    let row = Row {
        number: index * MAX_ROWS,
        fate,
        on_old_code,
        on_new_code,
        yesterday: on_old_code,
    };
    Test {
        old_file: file,
        new_file: file,
        old_name: format!("t{index}"),
        new_name: format!("t{index}"),
        id_style: IdStyle::Words,
        rows: vec![row],
    }
}

fn random_test(rng: &mut Rng, index: usize) -> Test {
    let id_styles = [
        (IdStyle::Words, 3),
        (IdStyle::Digits, 1),
        (IdStyle::Position, 2),
        (IdStyle::Repeated, 2),
        (IdStyle::Unstable, 1),
    ];
    let row_count = pick(rng, &[(1, 4), (2, 2), (3, 2), (MAX_ROWS, 1)]);
    let is_edited = percent(rng, 40);
    let old_file = rng.usize(..FILE_COUNT);
    let file_offset = usize::from(percent(rng, 8));
    let new_letter = if percent(rng, 8) { 'u' } else { 't' };

    let mut rows: Vec<Row> = (0..row_count)
        .map(|position| random_row(rng, index * MAX_ROWS + position, is_edited))
        .collect();
    if is_edited && percent(rng, 25) {
        trade_results(rng, &mut rows);
    }

    Test {
        old_file,
        new_file: (old_file + file_offset) % FILE_COUNT,
        old_name: format!("t{index}"),
        new_name: format!("{new_letter}{index}"),
        id_style: pick(rng, &id_styles),
        rows,
    }
}

/// Has the patch mend some of the rows that it keeps and break the others, which is where one row
/// is most easily taken for another.
fn trade_results(rng: &mut Rng, rows: &mut [Row]) {
    for row in rows {
        let is_broken = row.fate == Fate::Kept && rng.bool();
        row.on_old_code = if is_broken { Passes } else { Fails };
        row.on_new_code = if is_broken { Fails } else { Passes };
        row.yesterday = row.on_old_code;
    }
}

fn random_row(rng: &mut Rng, number: usize, is_edited: bool) -> Row {
    let fate = if is_edited {
        pick(
            rng,
            &[(Fate::Kept, 4), (Fate::Added, 3), (Fate::Removed, 1)],
        )
    } else {
        Fate::Kept
    };
    let on_old_code = random_behaviour(rng);
    let other_behaviour = random_behaviour(rng);
    let keeps_behaviour = if fate == Fate::Added { 10 } else { 60 };
    let on_new_code = pick(
        rng,
        &[
            (on_old_code, keeps_behaviour),
            (Passes, 15),
            (other_behaviour, 25),
            (Hangs, if fate == Fate::Removed { 25 } else { 0 }),
        ],
    );
    Row {
        number,
        fate,
        on_old_code,
        on_new_code,
        yesterday: pick(rng, &[(on_old_code, 2), (Passes, 1), (Fails, 1)]),
    }
}

fn random_behaviour(rng: &mut Rng) -> Behaviour {
    let behaviours = [
        (Passes, 55),
        (Fails, 25),
        (Crashes, 2),
        (Hangs, 2),
        (Skips, 3),
        (Flakes(rng.u32(1..100)), 7),
        (FlakesInSuite(rng.u32(1..100)), 2),
        (FailsInSuite, 2),
        (FailsAlone, 2),
    ];
    pick(rng, &behaviours)
}

fn percent(rng: &mut Rng, chance: u32) -> bool {
    rng.u32(..100) < chance
}

/// Picks one of `choices`, each of which comes with its weight.
fn pick<T: Copy>(rng: &mut Rng, choices: &[(T, u32)]) -> T {
    let total: u32 = choices.iter().map(|(_, weight)| weight).sum();
    let mut remaining = rng.u32(..total);
    for &(choice, weight) in choices {
        if remaining < weight {
            return choice;
        }
        remaining -= weight;
    }
    unreachable!("the weights add up to the total")
}
