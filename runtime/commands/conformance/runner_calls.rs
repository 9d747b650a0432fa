//! The checks of a runner that call its `parse` and `classify` directly, and start no process.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::evidence::Suite;
use crate::plugin::types::runner::{Change, Definition, Output, Places, Role, Selection};
use crate::run::Session;
use crate::skills::ProjectRunner;
use crate::text::truncate;
use crate::workspace::Tree;

const MAX_FILE_BYTES: usize = 4 << 20;
const MAX_NAME_LIST_BYTES: usize = 300;
/// A shell gives this status for a command that ends in a segmentation fault.
const CRASH_STATUS: i32 = 139;
/// This is the start of an XML or JSON report, followed by noise.
const GARBLED_TEXT: &str = "<a {\"\u{fffd}\n\n1";
/// A runner may expect several report files, and each of them should be damaged.
const REPORT_COUNT: usize = 8;

/// Checks that `parse` calls the output of a timeout and of a crash incomplete.
pub fn check_damaged_output(project_runner: &ProjectRunner, tree: &Tree) -> Result<String> {
    let ProjectRunner {
        runner, project, ..
    } = project_runner;
    let nowhere = "/nowhere";
    let places = Places {
        tree: nowhere.into(),
        environment: nowhere.into(),
        downloads: nowhere.into(),
        build: nowhere.into(),
        exchange: nowhere.into(),
    };

    for (damage, exit_status, text) in [
        ("a timeout", None, ""),
        ("garbled output", Some(CRASH_STATUS), GARBLED_TEXT),
    ] {
        let output = Output {
            exit_status,
            text: text.into(),
            reports: vec![text.into(); REPORT_COUNT],
        };
        let report = runner.parse(tree, project, &places, &Selection::All, &output)?;
        ensure!(!report.complete, "it calls the report of {damage} complete");
    }
    Ok("a timeout and garbled output are incomplete".into())
}

/// Checks that the tests that `classify` finds in the fix's files are ones that `parse` reported in
/// `suite`. Warns about a file in which it finds none, although several of its cases ran.
pub fn check_test_definitions(
    session: Session,
    project_runner: &ProjectRunner,
    base_tree: &Tree,
    fixed_tree: &Tree,
    suite: &Suite,
) -> Result<()> {
    let ProjectRunner {
        runner, project, ..
    } = project_runner;

    for changed_path in base_tree.changed_paths(fixed_tree) {
        let change = read_change(&changed_path, base_tree, fixed_tree);
        let splits = runner.classify(fixed_tree, project, std::slice::from_ref(&change))?;

        let path = &change.path;
        let cases = suite.cases().iter();
        let case_count = cases.filter(|case| case.file == *path).count();
        let finds_no_test = splits.iter().all(|split| split.patched_tests.is_empty());
        if case_count > 1 && finds_no_test {
            session.warn(format!(
                "`classify` finds no test in {path}, which has {case_count}. A renamed one may count as lost."
            ));
        }

        for split in &splits {
            if matches!(split.role, Role::Code) {
                continue;
            }
            for test in &split.patched_tests {
                check_definition(test, &change, suite)?;
            }
        }
    }
    Ok(())
}

fn read_change(path: &Path, base_tree: &Tree, fixed_tree: &Tree) -> Change {
    Change {
        path: path.to_string_lossy().into_owned(),
        base: base_tree.read(path, MAX_FILE_BYTES),
        patched: fixed_tree.read(path, MAX_FILE_BYTES),
    }
}

/// Checks that `test` lies within the changed file, and that a case of `suite` has its name.
fn check_definition(test: &Definition, change: &Change, suite: &Suite) -> Result<()> {
    let path = &change.path;
    let file_size = change.patched.as_ref().map_or(0, Vec::len);
    ensure!(
        test.start <= test.end && test.end as usize <= file_size,
        "{:?} does not lie within {path}",
        test.name
    );

    let cases = suite.cases().iter();
    let case_names: Vec<&str> = cases.map(|case| case.name.as_str()).collect();
    ensure!(
        case_names.contains(&test.name.as_str()),
        "`classify` finds {:?} in {path}, but each `case.name` is another: {}",
        test.name,
        truncate(&case_names.join(", "), MAX_NAME_LIST_BYTES)
    );
    Ok(())
}
