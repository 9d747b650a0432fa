//! What the evidence was taken of, and with what, so that someone else can take it again.
//!
//! These types are stored with a run and printed by `--json`, so their serialised names are fixed.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Provenance {
    /// This is Patchproof's version.
    pub version: String,
    pub base_commit: String,
    pub trees: TreeIds,
    /// These are the projects whose tests ran.
    pub projects: Vec<ProjectProvenance>,
    /// `verify` needs these flags to set the projects up in the same way.
    pub flags: Vec<String>,
}

/// Git's ids of the three trees that are compared.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TreeIds {
    pub base: String,
    pub before: String,
    pub after: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ProjectProvenance {
    pub project: String,
    pub runner: String,
    /// Each has a name and a version, and says where it is from.
    pub toolchains: Vec<String>,
    /// These are the recipe's commands for set-up, and then one line for each suite.
    pub commands: Vec<String>,
    /// This is true if an environment from the user's settings took the place of set-up.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_user_environment: bool,
}
