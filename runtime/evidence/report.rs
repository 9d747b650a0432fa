//! Writes the evidence as plain text, for the model and the terminal.

use super::challenge::{challenge_caveats, challenge_totals};
use super::checks::checks_line;
use super::findings::{Basis, Evidence, Finding, Hunk};
use super::strength::{echo_remarks, mutant_totals, survivor_remarks};
use crate::text::{self, pluralize};

/// A list of tests is cut off after this many.
const MAX_LISTED: usize = 20;
/// A list whose entries are long is cut off after this many.
const MAX_DETAILED: usize = 5;
const MAX_FILE_LIST_BYTES: usize = 1000;
/// The report says so when one of these sections is empty. It leaves other empty sections out.
const MAIN_SECTIONS: [&str; 4] = ["changed", "fixed", "broken", "lost"];

/// Returns the whole report, which is empty if no test was needed. With `show_details`, the first
/// few broken tests come with their full failure message.
pub fn report_text(evidence: &Evidence, show_details: bool) -> String {
    if evidence.needed_no_test() {
        return String::new();
    }

    let mut lines = vec![
        format!("base:  {}", evidence.base),
        format!("after: {}", evidence.after),
    ];

    let mut empty_sections = Vec::new();
    for (label, findings) in evidence.sections() {
        lines.extend(section_lines(evidence, label, findings, show_details));
        if findings.is_empty() && MAIN_SECTIONS.contains(&label) {
            empty_sections.push(label);
        }
    }
    if !empty_sections.is_empty() {
        lines.push(format!("{}: none", empty_sections.join(", ")));
    }

    lines.extend(already_failing_lines(evidence));
    lines.extend(checks_line(&evidence.checks));
    if let Some(problem) = &evidence.unfinished {
        lines.push(format!("unfinished: {problem}"));
    }

    let test_files = file_list(&evidence.test_files);
    let code_files = file_list(&evidence.code_files);
    lines.push(format!("files counted as tests: {test_files}"));
    lines.push(format!("files counted as the fix: {code_files}"));

    lines.extend(strength_totals(evidence));
    lines.extend(caveats(evidence));
    lines.join("\n")
}

fn section_lines(
    evidence: &Evidence,
    label: &str,
    findings: &[Finding],
    show_details: bool,
) -> Vec<String> {
    // Fixed and changed tests pass with the patch, so say where their failure was seen.
    let prefix = match label {
        "fixed" => "without the fix: ",
        "changed" => "its old version on the new code: ",
        _ => "",
    };

    let mut lines = Vec::new();
    for (index, finding) in findings.iter().take(MAX_LISTED).enumerate() {
        let is_detailed = show_details && label == "broken" && index < MAX_DETAILED;
        let message = if is_detailed {
            &finding.details
        } else {
            &finding.cause
        };
        let indented = message.trim_end().replace('\n', "\n    ");
        let name = match &finding.suite {
            Some(suite) => format!("{} (suite {suite})", finding.id),
            None => finding.id.clone(),
        };
        lines.push(format!("{label}: {name}\n    {prefix}{indented}"));
        if let Some(line) = evidence
            .line_naming_the_fix(finding)
            .filter(|_| !is_detailed)
        {
            lines.push(format!("    {line}"));
        }
    }

    if findings.len() > MAX_LISTED {
        lines.push(format!("{label}: {} more", findings.len() - MAX_LISTED));
    }
    lines
}

/// Names one test for each of the commonest causes.
fn already_failing_lines(evidence: &Evidence) -> Vec<String> {
    let groups = evidence.already_failing_by_cause();

    let mut lines = Vec::new();
    for (cause, findings) in groups.iter().take(MAX_DETAILED) {
        let first_id = &findings[0].id;
        let others = text::and_more(findings.len() - 1);
        lines.push(format!("already failing: {first_id}{others}\n    {cause}"));
    }
    lines
}

fn file_list(files: &[String]) -> String {
    if files.is_empty() {
        "none".into()
    } else {
        text::truncate(&files.join(", "), MAX_FILE_LIST_BYTES)
    }
}

/// Returns a sentence on the mutants and one on the challenge, if those were asked for.
pub fn strength_totals(evidence: &Evidence) -> Vec<String> {
    let mutants = evidence.mutants.as_deref();
    let mutants = mutants.map(|mutants| mutant_totals(mutants, evidence.mutants_left_out));
    let challenge = evidence.challenge.as_deref().map(challenge_totals);
    mutants.into_iter().chain(challenge).collect()
}

/// Returns what a reader should know before trusting the verdict, as one remark for each point.
pub fn caveats(evidence: &Evidence) -> Vec<String> {
    let mut caveats = Vec::new();

    let has_build_basis = |finding: &Finding| finding.basis == Some(Basis::Build);
    if evidence.fixed.iter().any(has_build_basis) {
        caveats.push(
            "Some fixed tests did not build without the change, which shows less than a failing \
             assertion."
                .into(),
        );
    }

    for finding in evidence.not_run.iter().take(MAX_DETAILED) {
        let cause = finding.cause.trim_end_matches('.');
        caveats.push(format!("No result for {}: {cause}.", finding.id));
    }

    if let Some(results) = &evidence.challenge {
        caveats.extend(challenge_caveats(results));
    }

    if let Some(problem) = &evidence.settings_problem {
        caveats.push(format!("With this change, Patchproof {problem}"));
    }

    if evidence.network_allowed {
        caveats.push("The tests could reach the network.".into());
    }

    if !evidence.refused_sockets.is_empty() {
        caveats.push(refused_sockets_caveat(&evidence.refused_sockets));
    }

    if !evidence.stale_setup.is_empty() {
        let files = evidence.stale_setup.join(", ");
        caveats.push(format!(
            "Set-up ran on the base commit, so it did not see the changes to {files}. \
             --allow-new-deps runs it again."
        ));
    }

    if let Some(time) = evidence.taken_at {
        let time = time.strftime("%Y-%m-%d %H:%M:%S");
        caveats.push(format!(
            "This evidence was taken at {time} UTC, for the same trees and recipe. \
             --fresh takes it again."
        ));
    }

    if evidence.is_scope_chosen {
        caveats.push(
            "Only the tests related to the change ran, as --scope asked. Others may be broken."
                .into(),
        );
    } else if evidence.scope == Evidence::SCOPE_RELATED {
        caveats.push(
            "The whole suite is too slow for its time limit, so only the tests related to the \
             change ran."
                .into(),
        );
    }

    if let Some(day) = &evidence.dependencies_as_of {
        caveats.push(format!(
            "Today's dependencies break the base, so those of {day} were used."
        ));
    }

    caveats.extend(evidence.unproven_checks.iter().take(MAX_DETAILED).cloned());
    caveats.extend(evidence.check_notes.iter().take(MAX_LISTED).cloned());
    caveats.extend(evidence.setup_notes.iter().take(MAX_DETAILED).cloned());
    for suite in evidence.suites_not_run.iter().take(MAX_DETAILED) {
        let suite = suite.trim_end_matches('.');
        caveats.push(format!("This suite did not run: {suite}."));
    }

    if !evidence.left_out_files.is_empty() {
        let named_count = evidence.left_out_files.len().min(MAX_LISTED);
        let files = evidence.left_out_files[..named_count].join(", ");
        let others = text::and_more(evidence.left_out_files.len() - named_count);
        caveats.push(format!(
            "The model's commands made files that are not in the patch: {files}{others}."
        ));
    }

    caveats.extend(echo_remarks(&evidence.echoes));
    if let Some(mutants) = &evidence.mutants {
        caveats.extend(survivor_remarks(mutants));
    }
    caveats.extend(evidence.strength_notes.iter().cloned());

    if let Some(hunks) = &evidence.hunks {
        caveats.push(hunks_caveat(hunks));
    }
    caveats
}

fn refused_sockets_caveat(findings: &[Finding]) -> String {
    let ids: Vec<&str> = findings
        .iter()
        .take(MAX_LISTED)
        .map(|finding| finding.id.as_str())
        .collect();
    format!(
        "The sandbox refused a socket to {}: {}. Install bubblewrap for a private loopback, or \
         pass --allow-tcp.",
        pluralize(findings.len(), "test"),
        ids.join(", ")
    )
}

fn hunks_caveat(hunks: &[Hunk]) -> String {
    let unnoticed_locations: Vec<String> = hunks
        .iter()
        .filter(|hunk| !hunk.noticed)
        .map(|hunk| format!("{}:{}", hunk.path.display(), hunk.line))
        .collect();

    if unnoticed_locations.is_empty() {
        return format!(
            "Reverting any hunk of the fix makes a test fail ({} tried).",
            hunks.len()
        );
    }
    format!(
        "No test notices {} of {} in the fix: {}.",
        unnoticed_locations.len(),
        pluralize(hunks.len(), "hunk"),
        unnoticed_locations.join(", ")
    )
}
