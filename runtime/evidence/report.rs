//! The evidence as plain text, for the model and the terminal.

use std::collections::BTreeMap;

use super::Evidence;
use super::findings::{Basis, Finding};
use crate::text::{self, counted};

const MOST_LISTED: usize = 20;
const MOST_DETAILED: usize = 5;

impl Evidence {
    /// Each kind of finding with its label, in the order in which to show them.
    pub fn sections(&self) -> [(&'static str, &[Finding]); 6] {
        [
            ("changed", &self.changed),
            ("fixed", &self.fixed),
            ("broken", &self.broken),
            ("lost", &self.lost),
            ("dropped", &self.dropped),
            ("flaky", &self.flaky),
        ]
    }

    /// The tests that already failed, by cause, commonest first. A fault of the sandbox shows as a large group.
    pub fn already_failing_by_cause(&self) -> Vec<(&str, Vec<&Finding>)> {
        let mut groups: BTreeMap<&str, Vec<&Finding>> = BTreeMap::new();
        for finding in &self.already_failing {
            groups.entry(&finding.cause).or_default().push(finding);
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|(_, findings)| std::cmp::Reverse(findings.len()));
        groups
    }

    /// What a reader should know before trusting the result.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = Vec::new();
        if self
            .fixed
            .iter()
            .any(|finding| finding.basis == Some(Basis::Build))
        {
            caveats.push(
                "Some fixed tests did not build without the change, which shows less than a failing assertion.".into(),
            );
        }
        let not_run = self.not_run.iter().take(MOST_DETAILED);
        caveats.extend(not_run.map(|test| {
            format!(
                "No result for {}: {}.",
                test.id,
                test.cause.trim_end_matches('.')
            )
        }));
        if self.network_allowed {
            caveats.push("The tests could reach the network.".into());
        }
        if !self.refused_sockets.is_empty() {
            let ids: Vec<&str> = self
                .refused_sockets
                .iter()
                .take(MOST_LISTED)
                .map(|finding| finding.id.as_str())
                .collect();
            caveats.push(format!(
                "The sandbox refused a socket to {}: {}. Install bubblewrap for a private loopback, or pass --allow-tcp.",
                counted(self.refused_sockets.len(), "test"),
                ids.join(", ")
            ));
        }
        if !self.stale_setup.is_empty() {
            let files = self.stale_setup.join(", ");
            caveats.push(format!("Set-up ran on the base commit, so it did not see the changes to {files}. --allow-new-deps runs it again."));
        }
        if self.scope == "related" {
            caveats.push(
                "The whole suite is too slow for its time limit, so only the tests related to the change ran.".into(),
            );
        }
        caveats.extend(self.dependencies_as_of.iter().map(|day| {
            format!("Today's dependencies break the base, so those of {day} were used.")
        }));
        if let Some(hunks) = &self.hunks {
            let unnoticed: Vec<_> = hunks
                .iter()
                .filter(|hunk| !hunk.noticed)
                .map(|hunk| format!("{}:{}", hunk.path.display(), hunk.line))
                .collect();
            caveats.push(match unnoticed.len() {
                0 => format!(
                    "Reverting any hunk of the fix makes a test fail ({} tried).",
                    hunks.len()
                ),
                count => format!(
                    "No test notices {count} of {} in the fix: {}.",
                    counted(hunks.len(), "hunk"),
                    unnoticed.join(", ")
                ),
            });
        }
        caveats
    }

    /// With `details`, the first broken tests come with their whole failure.
    pub fn to_text(&self, details: bool) -> String {
        if self.is_of_empty_patch() {
            return String::new();
        }
        let mut lines = vec![
            format!("base:  {}", self.base),
            format!("after: {}", self.after),
        ];
        for (label, findings) in self.sections() {
            for (number, finding) in findings.iter().take(MOST_LISTED).enumerate() {
                let when = match label {
                    "fixed" => "without the fix: ",
                    "changed" => "its old version on the new code: ",
                    _ => "",
                };
                let whole = details && label == "broken" && number < MOST_DETAILED;
                let message = if whole {
                    &finding.details
                } else {
                    &finding.cause
                };
                lines.push(format!(
                    "{label}: {}\n    {when}{}",
                    finding.id,
                    message.trim_end().replace('\n', "\n    ")
                ));
            }
            if findings.len() > MOST_LISTED {
                lines.push(format!("{label}: {} more", findings.len() - MOST_LISTED));
            }
        }
        let absent = self
            .sections()
            .into_iter()
            .take(4)
            .filter(|(_, findings)| findings.is_empty())
            .map(|(label, _)| label);
        let absent: Vec<_> = absent.collect();
        lines.extend((!absent.is_empty()).then(|| format!("{}: none", absent.join(", "))));
        for (cause, findings) in self.already_failing_by_cause().iter().take(MOST_DETAILED) {
            let others = if findings.len() > 1 {
                format!(" and {} more", findings.len() - 1)
            } else {
                String::new()
            };
            lines.push(format!(
                "already failing: {}{others}\n    {cause}",
                findings[0].id
            ));
        }
        lines.extend(
            self.unfinished
                .iter()
                .map(|problem| format!("unfinished: {problem}")),
        );
        let list = |files: &[String]| {
            if files.is_empty() {
                "none".into()
            } else {
                text::start(&files.join(", "), 1000)
            }
        };
        lines.push(format!(
            "files counted as tests: {}\nfiles counted as the fix: {}",
            list(&self.test_files),
            list(&self.code_files)
        ));
        lines.extend(self.caveats());
        lines.join("\n")
    }
}
