//! The events that the testbed reports while it works.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::evidence::{Counts, Suite};

/// Something that happened in the testbed and that the user may want to see.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum TestbedProgress {
    /// A project's dependencies are about to be installed.
    SettingUp {
        project: String,
        /// If this is set, the versions of that day are installed instead of today's.
        as_of: Option<String>,
    },
    /// A toolchain is about to be fetched.
    FetchingToolchain {
        /// This is the package's name, followed by the range of its versions.
        package: String,
    },
    /// Something went wrong, but the work goes on.
    Warning { text: String },
    /// A test run has ended.
    Tested {
        project: String,
        /// This is "base", "before", "after", "old tests" or "mutant", or "without" for a reverted hunk.
        tree: Cow<'static, str>,
        /// This says which tests ran, or which hunk was reverted or line mutated.
        scope: String,
        counts: Counts,
        seconds: f64,
    },
}

impl TestbedProgress {
    pub(super) fn tested(
        project: String,
        tree: &'static str,
        scope: String,
        suite: &Suite,
    ) -> Self {
        Self::Tested {
            project,
            tree: tree.into(),
            scope,
            counts: suite.counts(),
            seconds: suite.seconds,
        }
    }
}
