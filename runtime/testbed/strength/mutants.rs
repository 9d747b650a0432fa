//! Tries one mutant for each line of the fix, as far as the time allows.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::mutant_tests::MutantTests;
use super::mutated_lines::{MutatedLine, describe_change};
use super::trial::Outcome;
use crate::evidence::{Evidence, Mutant};
use crate::plugin::first_syntax_error;
use crate::plugin::types::mutations::Mutation;
use crate::testbed::progress::TestbedProgress;
use crate::testbed::state::Testbed;
use crate::workspace::Tree;

const MAX_MUTANTS: usize = 10;
/// Mutants may take as long as the suite did, and at least this long.
const MIN_BUDGET_SECONDS: f64 = 20.0;

/// Tries the mutants of `lines`, and records them in `evidence` as it goes.
pub(super) fn try_all(
    testbed: &mut Testbed,
    after: &Tree,
    lines: &[MutatedLine],
    evidence: &mut Evidence,
    progress: &dyn Fn(TestbedProgress),
) -> Result<()> {
    let Some(measurement) = evidence.measurement.clone() else {
        return Ok(());
    };
    let tests = MutantTests::new(testbed, after, lines, &measurement, evidence, progress);
    let budget = Duration::from_secs_f64(tests.suite_seconds().max(MIN_BUDGET_SECONDS));

    let mut runs = MutantRuns {
        testbed,
        after,
        tests,
        budget,
        start_time: Instant::now(),
    };
    let mutants = evidence.mutants.get_or_insert_default();
    for line in lines {
        if mutants.len() == MAX_MUTANTS || !runs.has_time() {
            evidence.mutants_left_out += 1;
            continue;
        }
        match runs.try_line(line)? {
            LineResult::Tested(mutant) => mutants.push(mutant),
            LineResult::OutOfTime => evidence.mutants_left_out += 1,
            LineResult::Nothing => {}
        }
    }
    mutants.sort_by_key(|mutant| (mutant.path.clone(), mutant.line));

    for index in runs.tests.projects_without_control() {
        evidence.strength_notes.push(format!(
            "Mutants may be missing, or survive in error: the related tests in {} do not pass on their own.",
            runs.testbed.projects[index].label()
        ));
    }
    Ok(())
}

enum LineResult {
    Tested(Mutant),
    OutOfTime,
    /// No mutation of the line builds, or the build leaves the line out.
    Nothing,
}

/// What the runs of all mutants of one patch have in common.
struct MutantRuns<'a> {
    testbed: &'a mut Testbed,
    after: &'a Tree,
    tests: MutantTests<'a>,
    budget: Duration,
    start_time: Instant,
}

impl MutantRuns<'_> {
    /// Returns whether another run should end within the budget. The first is always made.
    fn has_time(&self) -> bool {
        self.tests
            .latest_run
            .is_none_or(|duration| self.start_time.elapsed() + duration <= self.budget)
    }

    fn try_line(&mut self, line: &MutatedLine) -> Result<LineResult> {
        for mutation in &line.mutations {
            if !self.has_time() {
                return Ok(LineResult::OutOfTime);
            }
            let outcome = self.try_replacement(line, mutation, &mutation.replacement, "")?;
            if outcome == Outcome::Void {
                continue;
            }
            if outcome == Outcome::Survived
                && let Some(probe) = &mutation.probe
                && self.try_replacement(line, mutation, probe, ", to see if it is built")?
                    == Outcome::Survived
            {
                break;
            }
            return Ok(LineResult::Tested(Mutant {
                path: line.file.path.clone(),
                line: line.number,
                change: describe_change(&line.file.text, mutation),
                killed: outcome != Outcome::Survived,
            }));
        }
        Ok(LineResult::Nothing)
    }

    fn try_replacement(
        &mut self,
        line: &MutatedLine,
        mutation: &Mutation,
        replacement: &str,
        remark: &str,
    ) -> Result<Outcome> {
        let file = line.file;
        let mut text = file.text.clone();
        text.replace_range(mutation.range.clone(), replacement);

        // A test that loads the file late would take a syntax error for a kill.
        let has_error =
            |text: &str| first_syntax_error(Path::new(&file.path), text.as_bytes()).is_some();
        if has_error(&text) && !has_error(&file.text) {
            return Ok(Outcome::Void);
        }

        let tree = file.write_to(self.after, &text)?;
        let location = format!("{}:{}{remark}", file.path, line.number);
        self.tests.run(self.testbed, &tree, &file.path, &location)
    }
}
