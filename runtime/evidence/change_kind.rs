//! Names the kind of a change, by the files that it edits.
//!
//! The kind only words a reason. It never decides which tests run, or what they show.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::findings::Evidence;

const DOCUMENTATION_EXTENSIONS: [&str; 4] = ["adoc", "markdown", "md", "rst"];

/// `--json` prints this, so its serialised names are fixed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Empty,
    /// The base's settings declare every changed path harmless.
    Harmless,
    Documentation,
    Tests,
    Code,
    CodeAndTests,
}

impl ChangeKind {
    pub(super) fn of(evidence: &Evidence) -> Self {
        let moves_submodule = !evidence.untested_submodules.is_empty();
        if evidence.is_patch_empty() && !moves_submodule {
            return Self::Empty;
        }
        if evidence.is_harmless {
            return Self::Harmless;
        }
        let edits_code =
            moves_submodule || !evidence.code_files.iter().all(|it| is_documentation(it));
        let edits_tests = !evidence.test_files.is_empty();
        match (edits_code, edits_tests) {
            (false, false) => Self::Documentation,
            (false, true) => Self::Tests,
            (true, false) => Self::Code,
            (true, true) => Self::CodeAndTests,
        }
    }

    pub(super) fn description(self) -> &'static str {
        match self {
            Self::Empty => "The change is empty.",
            Self::Harmless => "The change edits only harmless paths.",
            Self::Documentation => "The change edits only documentation.",
            Self::Tests => "The change edits tests, and no code.",
            Self::Code => "The change leaves the tests as they are, as a refactoring does.",
            Self::CodeAndTests => "The change edits both code and tests.",
        }
    }
}

fn is_documentation(path: &str) -> bool {
    Path::new(path).extension().is_some_and(|extension| {
        let mut known = DOCUMENTATION_EXTENSIONS.iter();
        known.any(|known| extension.eq_ignore_ascii_case(known))
    })
}
