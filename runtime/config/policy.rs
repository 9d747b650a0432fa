//! The settings with which a repository says what `verify` requires of a change.

use std::path::PathBuf;

use serde::Deserialize;

use crate::evidence::{Requirement, RequirementSource};
use crate::workspace::glob_set;

/// These keys are at the top level of `patchproof.toml`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Policy {
    require: Option<Requirement>,
    /// A change that touches only paths which match these patterns needs no test run.
    pub(super) harmless_paths: Vec<String>,
    require_fixed: FixMarks,
}

/// The `[require_fixed]` table, which says how a pull request claims to be a fix.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FixMarks {
    labels: Vec<String>,
    title_prefixes: Vec<String>,
}

/// What the author of a change says about it.
#[derive(Clone, Default)]
pub struct ChangeDescription {
    pub title: String,
    pub labels: Vec<String>,
}

impl Policy {
    /// Chooses the requirement. A label or a title outranks `flag`, because a workflow passes the
    /// same flag for every pull request.
    pub fn requirement(
        &self,
        flag: Option<Requirement>,
        description: &ChangeDescription,
    ) -> (Requirement, RequirementSource) {
        let marks = &self.require_fixed;
        let is_fix_label = |label: &String| {
            let mut fix_labels = marks.labels.iter();
            fix_labels.any(|fix_label| normalize(fix_label) == normalize(label))
        };
        let starts_title = |prefix: &String| starts_with_words(&description.title, prefix);

        if description.labels.iter().any(is_fix_label) {
            (Requirement::Fixed, RequirementSource::Label)
        } else if marks.title_prefixes.iter().any(starts_title) {
            (Requirement::Fixed, RequirementSource::Title)
        } else if let Some(requirement) = flag {
            (requirement, RequirementSource::Flag)
        } else if let Some(requirement) = self.require {
            (requirement, RequirementSource::Settings)
        } else {
            Default::default()
        }
    }

    /// Returns whether there is a path, and each is declared harmless.
    pub fn are_harmless(&self, paths: &[PathBuf]) -> bool {
        let harmless_paths = glob_set(&self.harmless_paths);
        !paths.is_empty() && paths.iter().all(|path| harmless_paths.is_match(path))
    }
}

fn normalize(text: &str) -> String {
    text.trim().to_lowercase()
}

/// A prefix must not end inside a word, so that `fix` does not match "Fixtures".
fn starts_with_words(title: &str, prefix: &str) -> bool {
    let prefix = normalize(prefix);
    let title = normalize(title);
    title.strip_prefix(&prefix).is_some_and(|rest| {
        let splits_word =
            prefix.ends_with(char::is_alphanumeric) && rest.starts_with(char::is_alphanumeric);
        !prefix.is_empty() && !splits_word
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_or_a_title_outranks_the_flag_which_outranks_the_setting() {
        let settings = "require = 'fixed'
            require_fixed = { labels = ['Bug'], title_prefixes = ['fix', '[bug]', ''] }";
        let policy: Policy = toml::from_str(settings).unwrap();

        for (title, label, expected) in [
            ("Tidy up", " bug", RequirementSource::Label),
            ("Fix(parser): a crash", "", RequirementSource::Title),
            ("[BUG]crash", "", RequirementSource::Title),
            ("Fixtures move", "bugle", RequirementSource::Flag),
        ] {
            let description = ChangeDescription {
                title: title.into(),
                labels: vec![label.into()],
            };
            let (_, source) = policy.requirement(Some(Requirement::NoWorse), &description);
            assert_eq!(source, expected, "{title}");
        }
        let (_, source) = policy.requirement(None, &ChangeDescription::default());
        assert_eq!(source, RequirementSource::Settings);
    }

    #[test]
    fn a_change_is_harmless_only_if_every_path_is_declared_so() {
        let policy: Policy = toml::from_str("harmless_paths = ['docs/**', '*.md']").unwrap();
        let are_harmless = |paths: &[&str]| {
            policy.are_harmless(&paths.iter().map(PathBuf::from).collect::<Vec<_>>())
        };

        assert!(are_harmless(&["docs/a/b.png", "README.md"]));
        assert!(!are_harmless(&["README.md", "calc.x"]));
        assert!(!are_harmless(&["tests/data.md"]));
        assert!(!are_harmless(&[]));
    }
}
