//! Mutants and echoes, which point to a shallow fix or to weak tests. They never affect the status.
//!
//! These types are stored with a run and printed by `--json`, so their serialised names are fixed.

use serde::{Deserialize, Serialize};

use crate::text::{self, pluralize};

const MAX_LISTED_ECHOES: usize = 5;
const MAX_LITERAL_BYTES: usize = 100;

/// The patched code with one line of the fix altered.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Mutant {
    pub path: String,
    /// This is the line in the patched file, counted from 1.
    pub line: usize,
    /// This shows the line as it is and as it was altered, with an arrow between them.
    pub change: String,
    /// This is true if a test that passes with the patch fails or hangs with the mutant.
    pub killed: bool,
}

/// A literal that the fix tests for, and shares only with the new tests or the issue.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Echo {
    pub path: String,
    /// This is the line in the patched file, counted from 1.
    pub line: usize,
    /// This is the literal as the fix writes it.
    pub literal: String,
}

/// Returns one remark for each of the first few echoes.
pub(super) fn echo_remarks(echoes: &[Echo]) -> Vec<String> {
    let mut remarks = Vec::new();
    for echo in echoes.iter().take(MAX_LISTED_ECHOES) {
        remarks.push(format!(
            "Echo at {}:{}: the fix singles out {}, which comes from the new test or the issue. \
             It may handle only that example.",
            echo.path,
            echo.line,
            text::first_line(&echo.literal, MAX_LITERAL_BYTES)
        ));
    }
    if let Some(count @ 1..) = echoes.len().checked_sub(MAX_LISTED_ECHOES) {
        remarks.push(format!("Echoes that are not listed: {count}."));
    }
    remarks
}

pub(super) fn mutant_totals(mutants: &[Mutant], left_out_count: usize) -> String {
    let killed_count = mutants.iter().filter(|mutant| mutant.killed).count();
    let mut totals = if mutants.is_empty() {
        "No mutant of the fix was tested.".to_owned()
    } else {
        let all = pluralize(mutants.len(), "mutant");
        format!("The tests kill {killed_count} of {all} of the fix.")
    };
    if left_out_count > 0 {
        totals += &format!(" Left out to save time: {left_out_count}.");
    }
    totals
}

pub(super) fn survivor_remarks(mutants: &[Mutant]) -> Vec<String> {
    let mut remarks = Vec::new();
    for mutant in mutants.iter().filter(|mutant| !mutant.killed) {
        remarks.push(format!(
            "A mutant survives at {}:{}, so the tests that ran miss this change: {}",
            mutant.path, mutant.line, mutant.change
        ));
    }
    remarks
}
