//! Turns the output of a whole run into a report.
//!
//! The output has three parts, with a marker line between them:
//!
//! 1. The build prints JSON that says which source file each test executable was built from.
//! 2. The listing names every test, so that we know which ones never began after a crash.
//! 3. The run prints the results of each executable in turn.

use std::collections::{BTreeMap, BTreeSet};

use patchproof_sdk::runner::{Case, Outcome, Output, Report};
use patchproof_sdk::{cause, outside_tests, path, report};
use serde_json::Value;

use crate::workspace::Workspace;
use crate::{libtest, test_name};

pub const BUILT_MARKER: &str = "patchproof-built";
pub const LISTED_MARKER: &str = "patchproof-listed";
/// This regular expression matches the lines that the host must keep in a long output.
pub const RESULT_LINES: &str = concat!(
    r#"^patchproof-|^error|"executable":"|^ +(Running|Doc-tests) |: test$|"#,
    r"^test |^running \d|^---- |^failures:|^(ok|FAILED)$",
);

/// This maps the file name of each test executable to its crate root, such as `src/lib.rs`.
type CrateRoots = BTreeMap<String, String>;
/// This maps each crate root to the names of the tests that its executable listed.
type ListedTests<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

/// The lines that one test executable printed.
struct Section<'a> {
    /// This is empty for doctests, whose names already give their files.
    crate_root: &'a str,
    lines: Vec<&'a str>,
}

pub fn parse(workspace: &Workspace, output: &Output) -> Report {
    let Some((build_text, later_text)) = output.text.split_once(&format!("{BUILT_MARKER}\n"))
    else {
        return report_unfinished_build(workspace, output);
    };
    let (listing_text, run_text) = later_text
        .split_once(&format!("{LISTED_MARKER}\n"))
        .unwrap_or((later_text, ""));

    let crate_roots = read_crate_roots(workspace, build_text);
    let listed_tests = read_listing(listing_text, &crate_roots);

    let mut report = report::empty();
    let mut has_ended = !run_text.is_empty();
    let no_tests = BTreeSet::new();
    let sections = split_into_sections(run_text, &crate_roots);
    let section_count = sections.len();
    for (index, section) in sections.into_iter().enumerate() {
        let listed_names = listed_tests.get(section.crate_root).unwrap_or(&no_tests);
        if listed_names.is_empty() && has_custom_harness(&section) {
            let is_cut_short = output.exit_status.is_none() && index + 1 == section_count;
            let case = whole_program_case(workspace, &section, is_cut_short);
            report.cases.push(case);
            continue;
        }
        let (cases, matches_summary) = read_section(workspace, section, listed_names);
        report.cases.extend(cases);
        has_ended &= matches_summary;
    }

    add_unreported_cases(workspace, &listed_tests, &mut report.cases);
    report::conclude(workspace.root, report, has_ended, output)
}

/// Makes the report for a run that stopped during the build. It is complete only if the compiler
/// gave an error.
fn report_unfinished_build(workspace: &Workspace, output: &Output) -> Report {
    let is_error = |line: &str| line.starts_with("error");
    let has_build_failed = output.text.lines().any(is_error);

    let mut report = report::empty();
    if has_build_failed {
        let non_json_lines: Vec<&str> = output
            .text
            .lines()
            .filter(|line| !line.starts_with('{'))
            .collect();
        let failure = report::build_failure(workspace.root, &non_json_lines.join("\n"), is_error);
        report.build_failures.push(failure);
    }
    report::finish(report, has_build_failed, output)
}

fn read_crate_roots(workspace: &Workspace, build_text: &str) -> CrateRoots {
    let mut crate_roots = CrateRoots::new();
    for line in build_text.lines() {
        if let Ok(artifact) = serde_json::from_str::<Value>(line)
            && let Some(executable) = artifact["executable"].as_str()
            && let Some(source_path) = artifact["target"]["src_path"].as_str()
            && let Some(crate_root) = path::relative(workspace.tree, source_path)
        {
            let (_, executable_name) = path::split(executable);
            crate_roots.insert(executable_name.to_owned(), crate_root.to_owned());
        }
    }
    crate_roots
}

fn read_listing<'a>(listing_text: &'a str, crate_roots: &'a CrateRoots) -> ListedTests<'a> {
    let mut listed_tests = ListedTests::new();
    for section in split_into_sections(listing_text, crate_roots) {
        let names = section
            .lines
            .iter()
            .filter_map(|line| line.strip_suffix(": test"));
        listed_tests
            .entry(section.crate_root)
            .or_default()
            .extend(names);
    }
    listed_tests
}

/// Splits `text` at the lines with which Cargo announces each test executable.
fn split_into_sections<'a>(text: &'a str, crate_roots: &'a CrateRoots) -> Vec<Section<'a>> {
    let mut sections: Vec<Section> = Vec::new();
    for line in text.lines() {
        if let Some(crate_root) = parse_section_heading(line, crate_roots) {
            sections.push(Section {
                crate_root,
                lines: Vec::new(),
            });
        } else if let Some(section) = sections.last_mut() {
            section.lines.push(line);
        }
    }
    sections
}

/// Returns the crate root for a line such as `Running unittests src/lib.rs (/build/calc-1)`.
fn parse_section_heading<'a>(line: &str, crate_roots: &'a CrateRoots) -> Option<&'a str> {
    if line.starts_with("   Doc-tests ") {
        return Some("");
    }
    let description = line.strip_prefix("     Running ")?;
    let (_, executable_name) = path::split(description.trim_end_matches(')'));
    crate_roots.get(executable_name).map(String::as_str)
}

/// Returns the cases of one executable, and whether they agree with its summary line.
fn read_section<'a>(
    workspace: &Workspace,
    mut section: Section<'a>,
    listed_names: &BTreeSet<&'a str>,
) -> (Vec<Case>, bool) {
    // A test may print lines that look like results, as trybuild does. If the executable listed its
    // tests, only results for those count.
    if !listed_names.is_empty() {
        section
            .lines
            .retain(|line| match libtest::parse_result_line(line) {
                Some((name, _)) => listed_names.contains(name),
                None => true,
            });
    }

    let results = libtest::parse(&section.lines, listed_names);
    let mut cases = Vec::new();
    for test in &results.tests {
        let mut case = workspace.case(section.crate_root, test.name, test.outcome);
        case.message = test.message();
        if case.outcome == Outcome::Passed && test_name::is_only_compiled(test.name) {
            case.outcome = Outcome::Skipped;
            case.message = "it is marked `no_run`".into();
        }
        cases.push(case);
    }

    let summary_index = section
        .lines
        .iter()
        .rposition(|line| libtest::is_summary(line));
    if let Some(summary_index) = summary_index
        && results.matches_summary
    {
        let later_lines = &section.lines[summary_index + 1..];
        if has_failed_at_exit(later_lines, &cases) {
            let message = cause::excerpt(&later_lines.join("\n"));
            cases.push(outside_tests::case(section.crate_root, &message));
        }
    }
    (cases, results.matches_summary)
}

/// Tells from the lines after its summary whether an executable failed for more than its tests.
fn has_failed_at_exit(later_lines: &[&str], cases: &[Case]) -> bool {
    let has_failed_test = cases.iter().any(|case| case.outcome == Outcome::Failed);
    // Cargo gives the status only if it is not the one with which libtest reports a failed test.
    let has_unusual_status = later_lines
        .iter()
        .any(|line| line.contains("process didn't exit successfully"));
    has_failed(later_lines) && (has_unusual_status || !has_failed_test)
}

fn has_failed(lines: &[&str]) -> bool {
    let is_failure = |line: &&str| line.starts_with("error: test failed");
    lines.iter().any(is_failure)
}

/// Recognises a program with `harness = false`, which reports nothing but its exit status.
fn has_custom_harness(section: &Section) -> bool {
    let is_start_of_libtest = |line: &&str| {
        line.starts_with("running ") && (line.ends_with(" test") || line.ends_with(" tests"))
    };
    !section.crate_root.is_empty() && !section.lines.iter().any(is_start_of_libtest)
}

fn whole_program_case(workspace: &Workspace, section: &Section, is_cut_short: bool) -> Case {
    let case = |outcome| workspace.case(section.crate_root, "main", outcome);
    if has_failed(&section.lines) {
        Case {
            message: libtest::failure_message(&section.lines.join("\n")),
            ..case(Outcome::Failed)
        }
    } else if is_cut_short {
        case(Outcome::Interrupted)
    } else {
        case(Outcome::Passed)
    }
}

/// Adds a case for each test that was listed but has no result.
fn add_unreported_cases(workspace: &Workspace, listed_tests: &ListedTests, cases: &mut Vec<Case>) {
    let reported_ids: BTreeSet<String> = cases.iter().map(|case| case.id.clone()).collect();
    for (crate_root, names) in listed_tests {
        for name in names {
            let case = workspace.case(crate_root, name, Outcome::Unreported);
            if !reported_ids.contains(&case.id) {
                cases.push(case);
            }
        }
    }
}

#[cfg(test)]
mod tests;
