//! What a run knows of its challenge. Checkpoints store these field names.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::dialogue::Dialogue;
use crate::evidence::ChallengeResult;
use crate::model::Usage;

/// The tests that a separate conversation wrote from the issue and the base alone.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Challenge {
    /// The challenger's dialogue, while it is going on.
    pub dialogue: Option<Dialogue>,
    /// What the run had used when the challenger ended. It is `None` until then.
    pub usage: Option<Usage>,
    /// The files of tests, by their paths from the repository's root.
    pub files: BTreeMap<String, ChallengeFile>,
}

/// One file of challenge tests.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ChallengeFile {
    pub content: String,
    pub fails_on_base: bool,
    /// The results with the patch that was tested last.
    pub results: Vec<ChallengeResult>,
    /// Whether the runtime has put this file into the patch.
    pub is_in_patch: bool,
    /// Whether the author has deleted this file from the patch, which it then never joins again.
    pub was_deleted: bool,
}

impl Challenge {
    pub fn is_written(&self) -> bool {
        self.usage.is_some()
    }

    /// Returns the results of all files with the patch that was tested last.
    pub fn results(&self) -> Vec<ChallengeResult> {
        let files = self.files.values();
        files.flat_map(|file| file.results.clone()).collect()
    }
}
