//! Finds the failures on after that are old failures under another id.
//!
//! A patch can move a failing test to another file, rename it, or shift its numbered rows. What a
//! failure says is never compared, because a new failure can say the same as an old one. Instead,
//! each old failure that remains on the patched code excuses at most one failure on after.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::evidence::comparison::Comparison;
use crate::evidence::renames::ChangedTests;
use crate::evidence::request::TreeKind;
use crate::evidence::similarity::words;
use crate::evidence::suite::{Case, TestKey};

/// Returns the ids that these failures have on after.
pub(super) fn moved_failures<'a>(comparison: &Comparison<'a>) -> HashSet<&'a str> {
    let unexplained_tests: BTreeSet<TestKey> = comparison
        .after
        .suite
        .failed_cases()
        .filter(|case| !case.is_outside_the_tests() && comparison.same_case_on_base(case).is_none())
        .map(Case::test)
        .collect();
    if unexplained_tests.is_empty() {
        return HashSet::new();
    }

    let mut origins =
        ChangedTests::new(comparison.patch, &comparison.observations.test_files).origins();
    origins.extend(inherited_origins(comparison, &unexplained_tests));
    let mut moved_ids = HashSet::new();
    for test in unexplained_tests {
        if let Some(origin) = origin_of(comparison, &origins, test) {
            let rows = moved_rows(comparison, test, origin);
            moved_ids.extend(rows.into_iter().map(|row| row.id.as_str()));
        }
    }
    moved_ids
}

/// Returns whether a failure is excused although a row beside an old failure has stopped passing.
/// The excused row may be that one, and fail on before only because it ran without its neighbours.
pub fn may_mistake_break_for_move(comparison: &Comparison) -> bool {
    let base = comparison.base.suite;
    let red_tests: HashSet<TestKey> = base.failed_cases().map(Case::test).collect();
    let has_stopped_passing = base.passed_cases().any(|row| {
        red_tests.contains(&row.test()) && comparison.old_version(row).is_some_and(Case::failed)
    });
    has_stopped_passing && !moved_failures(comparison).is_empty()
}

/// Returns the file and name that `test`, a test of after, has on the base.
fn origin_of<'a>(
    comparison: &Comparison<'a>,
    origins: &HashMap<TestKey<'a>, TestKey<'a>>,
    test: TestKey<'a>,
) -> Option<TestKey<'a>> {
    if !comparison.base.rows(test).is_empty() {
        return Some(test);
    }
    let (file, name) = test;
    match comparison.patch.moved_files.get(file) {
        Some(old_file) => Some((old_file, name)),
        None => origins.get(&test).copied(),
    }
}

/// Maps each failing test that a renamed class inherits to the test that it was on the base.
///
/// Such a test has no source in its file, so it is known by the last word of its name. A title with
/// spaces is no method's name, and its last word says nothing.
fn inherited_origins<'a>(
    comparison: &Comparison<'a>,
    tests: &BTreeSet<TestKey<'a>>,
) -> HashMap<TestKey<'a>, TestKey<'a>> {
    let key = |(file, name): TestKey<'a>| {
        let test_file = comparison.patch.test_files.get(file)?;
        let has_source = test_file.base_sources.contains_key(name)
            || test_file.patched_sources.contains_key(name);
        let [_, .., last_word] = words(name)[..] else {
            return None;
        };
        let is_written_here = |other: &String| words(other).last() == Some(&last_word);
        let is_inherited = !has_source
            && !name.contains(char::is_whitespace)
            && !test_file.patched_sources.keys().any(is_written_here);
        is_inherited.then_some((file, last_word))
    };

    let after_tests = comparison.after.suite.cases().iter().map(Case::test);
    let classes_on_after: HashSet<TestKey> = after_tests.map(class_of).collect();
    let mut missing_tests: HashMap<_, BTreeSet<TestKey>> = HashMap::new();
    for test in comparison.base.suite.failed_cases().map(Case::test) {
        if let Some(key) = key(test)
            && !classes_on_after.contains(&class_of(test))
        {
            missing_tests.entry(key).or_default().insert(test);
        }
    }

    let with_origin = |&test| Some((test, missing_tests.get_mut(&key(test)?)?.pop_first()?));
    tests.iter().filter_map(with_origin).collect()
}

/// Returns a test's file, and its name without the last word.
fn class_of((file, name): TestKey) -> TestKey {
    let method = words(name).pop().unwrap_or_default();
    (
        file,
        name.rsplit_once(method).map_or("", |(class, _)| class),
    )
}

/// Returns the failing rows of `test` that the old failures of `origin` account for.
fn moved_rows<'a>(
    comparison: &Comparison<'a>,
    test: TestKey<'a>,
    origin: TestKey<'a>,
) -> Vec<&'a Case> {
    let old_rows = comparison.base.rows(origin);
    let rows = comparison.after.rows(test);

    // If the code decides which rows there are, the old tests cannot tell them apart either.
    let mut old_runs = comparison.runs_on(TreeKind::OldTests);
    if old_runs.any(|run| run.has_extra_rows(origin))
        || old_rows
            .iter()
            .any(|row| comparison.old_version(row).is_none())
    {
        return Vec::new();
    }
    let fails_on_new_code = |row: &'a Case| comparison.old_version(row).is_some_and(Case::failed);
    let breaks_old_row = old_rows
        .iter()
        .any(|row| row.passed() && fails_on_new_code(row));
    // The row that is gone may be the old failure, and the row that is left the one that broke.
    if breaks_old_row && rows.len() < old_rows.len() {
        return Vec::new();
    }
    let old_failure_count = old_rows
        .iter()
        .filter(|row| row.failed() && fails_on_new_code(row))
        .count();

    let (known_failures, unclear_failures): (Vec<&Case>, Vec<&Case>) = rows
        .iter()
        .filter(|row| row.failed())
        .partition(|row| comparison.same_case_on_base(row).is_some());
    let failed_on_base = |row: &Case| comparison.on_base(row).is_some_and(Case::failed);
    let known_count = known_failures
        .into_iter()
        .filter(|row| failed_on_base(row))
        .count();

    let has_kept_id = |row: &Case| comparison.may_be_renumbered(row) && failed_on_base(row);
    let may_have_shifted = test != origin || has_only_gained_or_lost_rows(comparison, test);
    // Without a result on before, the count has to decide, and a removed row would spoil it.
    let is_count_enough = may_have_shifted && rows.len() >= old_rows.len() && !breaks_old_row;
    let mut candidates: Vec<&Case> = unclear_failures
        .into_iter()
        .filter(|row| may_have_shifted || has_kept_id(row))
        .filter(|row| fails_without_fix(comparison, row).unwrap_or(is_count_enough))
        .collect();
    candidates.sort_by_key(|row| !has_kept_id(row));
    candidates.truncate(old_failure_count.saturating_sub(known_count));
    candidates
}

/// Returns whether the patch only adds rows to `test`, or only removes some. If it may do both, a
/// failing row could be a new one that took the place of an old failure.
fn has_only_gained_or_lost_rows<'a>(comparison: &Comparison<'a>, test: TestKey<'a>) -> bool {
    let rows = comparison.after.rows(test);
    let old_count = comparison.base.rows(test).len();
    if rows.len() == old_count {
        return false;
    }

    match comparison.patch.sources(test) {
        Some((old, new)) if old != new && rows.len() > old_count => has_only_insertions(old, new),
        Some((old, new)) if old != new => has_only_insertions(new, old),
        // The rows are written elsewhere, so only their ids can show it.
        _ => rows.iter().any(|row| comparison.may_be_renumbered(row)),
    }
}

/// Returns whether inserting whole words and symbols can turn `shorter` into `longer`.
fn has_only_insertions(shorter: &str, longer: &str) -> bool {
    let mut longer_words = words(longer).into_iter();
    let keeps_words = words(shorter)
        .into_iter()
        .all(|word| longer_words.any(|other| other == word));

    let mut longer_characters = longer.chars();
    let keeps_symbols = shorter
        .chars()
        .filter(|character| !character.is_whitespace())
        .all(|character| longer_characters.any(|other| other == character));
    keeps_words && keeps_symbols
}

/// Returns whether `case`, which fails on after, fails on before too, if it has a result there.
fn fails_without_fix(comparison: &Comparison, case: &Case) -> Option<bool> {
    if !comparison.patch.has_fix {
        return Some(true);
    }
    let runs = comparison.runs_on(TreeKind::Before);
    let failures = runs.filter_map(|run| {
        let result = run.result(case)?;
        (run.is_finished() || !result.failed()).then(|| result.failed())
    });
    // One run in which it did not fail is enough to blame the fix.
    failures.min()
}
