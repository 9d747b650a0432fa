//! Decides whether the evidence for a change meets what a repository requires of it.
//!
//! `--json` prints these types, so their serialised names are fixed.

use serde::{Deserialize, Serialize};

use super::change_kind::ChangeKind;
use super::findings::Evidence;
use super::observations::Observations;
use super::verdict::objection;
use crate::text::pluralize;

/// What a change must show for `verify` to exit with 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Requirement {
    /// A test fails without the change and passes with it, and nothing gets worse.
    #[default]
    Fixed,
    /// No test is broken or lost.
    NoWorse,
}

/// Says who asked for a requirement.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RequirementSource {
    #[default]
    Default,
    Flag,
    Settings,
    Label,
    Title,
}

/// A requirement, and whether a change meets it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RequirementResult {
    pub name: Requirement,
    pub source: RequirementSource,
    pub met: bool,
    pub change: ChangeKind,
    /// If only the lack of a fixed test keeps the change from `verified`, this says what it does.
    #[serde(skip)]
    description: Option<String>,
}

impl RequirementResult {
    pub fn judge(evidence: &Evidence, name: Requirement, source: RequirementSource) -> Self {
        let mut result = Self {
            name,
            source,
            met: false,
            change: ChangeKind::of(evidence),
            description: None,
        };
        if objection(evidence).is_some() {
            return result;
        }
        if !evidence.fixed.is_empty() {
            result.met = true;
            return result;
        }

        let doubt = doubt_about_no_worse(evidence);
        result.met = name == Requirement::NoWorse && doubt.is_none();
        if !evidence.is_harmless || doubt.is_some() {
            let finding = doubt.unwrap_or_else(|| describe_no_harm(evidence));
            result.description = Some(format!("{} {finding}", result.change.description()));
        }
        result
    }

    /// Returns whether the user or the repository chose the requirement.
    pub fn is_chosen(&self) -> bool {
        self.source != RequirementSource::Default
    }

    /// Returns the verdict's reason with the kind of change, if a requirement was chosen.
    pub fn reword(&self, reason: &str) -> Option<String> {
        let description = self.description.as_ref().filter(|_| self.is_chosen())?;
        Some(match self.name {
            Requirement::Fixed => format!("{reason} {description}"),
            Requirement::NoWorse => description.clone(),
        })
    }

    /// Points to the other requirement, if nobody chose this one.
    pub fn hint(&self) -> Option<String> {
        let description = self.description.as_ref().filter(|_| !self.is_chosen())?;
        Some(format!(
            "{description} For a change that is no fix, pass --require no-worse."
        ))
    }

    /// Says in a sentence what is required, and whether the change meets that.
    pub fn sentence(&self) -> String {
        let verb = if self.met { "meets" } else { "does not meet" };
        let name = match self.name {
            Requirement::Fixed => "fixed",
            Requirement::NoWorse => "no-worse",
        };
        let origin = match self.source {
            RequirementSource::Label => ", which its label asks for",
            RequirementSource::Title => ", which its title asks for",
            _ => "",
        };
        format!("The change {verb} the requirement {name}{origin}.")
    }
}

/// Says why tests that found no harm still do not show that there is none.
fn doubt_about_no_worse(evidence: &Evidence) -> Option<String> {
    // Once merged, such a change would make the check fail for everyone.
    if let Some(problem) = &evidence.settings_problem {
        return Some(format!("With it, Patchproof {problem}"));
    }
    if evidence.is_harmless {
        return None;
    }
    if evidence.scope == Evidence::SCOPE_RELATED && !evidence.is_scope_chosen {
        let doubt = "The whole suite is too slow for its time limit, so only the related tests \
                     ran. Raise SANDBOX_TIMEOUT, or accept that with --scope related.";
        return Some(doubt.into());
    }
    if evidence.after.passed == 0 {
        return Some("No test passes, so nothing shows that it does no harm.".into());
    }
    let mut projects = evidence.measurement.iter().flat_map(|it| &it.projects);
    let project = projects.find(|project| has_only_failures(project))?;
    Some(format!(
        "No test passes in {}, so nothing shows that it does no harm there.",
        project.project.label()
    ))
}

/// A further suite may be one that cannot pass here, so only a project's main one counts.
fn has_only_failures(observations: &Observations) -> bool {
    let counts = observations.full_after_run().map(|run| run.suite.counts());
    observations.project.suite.is_none()
        && counts.is_some_and(|counts| counts.passed == 0 && counts.failed + counts.unbuilt > 0)
}

fn describe_no_harm(evidence: &Evidence) -> String {
    let mut text = "No test is broken or lost.".to_owned();
    if !evidence.changed.is_empty() {
        let tests = pluralize(evidence.changed.len(), "test");
        text += &format!(" It changes the expectations of {tests}.");
    }
    // A test that is removed and would still pass is not lost, but a reviewer should know of it.
    if let Some(count @ 1..) = evidence.base.passed.checked_sub(evidence.after.passed) {
        text += &format!(
            " It has {} than the base.",
            pluralize(count, "fewer passing test")
        );
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::{Counts, Finding};

    fn meets(name: Requirement, change: fn(&mut Evidence)) -> bool {
        let mut evidence = Evidence {
            code_files: vec!["calc.x".into()],
            after: Counts {
                passed: 1,
                ..Counts::default()
            },
            ..Evidence::default()
        };
        change(&mut evidence);
        RequirementResult::judge(&evidence, name, RequirementSource::Flag).met
    }

    #[test]
    fn no_worse_accepts_what_harms_no_test_and_fixed_needs_a_fix() {
        let harmless_changes: [fn(&mut Evidence); 4] = [
            |_| {},
            |evidence| evidence.changed.push(Finding::default()),
            |evidence| evidence.already_failing.push(Finding::default()),
            |evidence| evidence.is_harmless = true,
        ];
        for change in harmless_changes {
            assert!(meets(Requirement::NoWorse, change));
            assert!(!meets(Requirement::Fixed, change));
        }
        for name in [Requirement::NoWorse, Requirement::Fixed] {
            assert!(meets(name, |it| it.fixed.push(Finding::default())));
        }
    }

    #[test]
    fn no_worse_refuses_a_change_that_does_harm_or_was_not_tested_in_full() {
        let changes: [fn(&mut Evidence); 14] = [
            |evidence| evidence.broken.push(Finding::default()),
            |evidence| evidence.lost.push(Finding::default()),
            |evidence| evidence.unreached.push(Finding::default()),
            |evidence| evidence.add_unfinished("crashed", false),
            |evidence| evidence.add_unfinished("slow", true),
            |evidence| evidence.untested_projects.push("web".into()),
            |evidence| evidence.not_installed.push("manifest".into()),
            |evidence| evidence.changed_recipe.push("workflow".into()),
            |evidence| evidence.stale_generated.push("parser".into()),
            |evidence| evidence.unproven_checks.push("lint".into()),
            |evidence| evidence.untested_submodules.push("vendor".into()),
            |evidence| evidence.scope = Evidence::SCOPE_RELATED.into(),
            |evidence| evidence.after.passed = 0,
            |evidence| evidence.code_files.clear(),
        ];
        for (index, change) in changes.into_iter().enumerate() {
            assert!(!meets(Requirement::NoWorse, change), "row {index}");
        }
    }
}
