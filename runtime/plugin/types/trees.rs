//! What a runner tells the host in order to give each tree its own dependencies, generated files
//! and builds. Every command here is a line for `sh`.

use serde::{Deserialize, Serialize};

/// The project that a call is about. The last three fields are absolute paths, as in `Places`.
#[derive(Debug, Clone)]
pub struct TreeProject {
    /// This is the project's folder. It is empty for the repository's root.
    pub root: String,
    /// These are the user's arguments for the test framework.
    pub arguments: Vec<String>,
    pub tree: String,
    pub environment: String,
    pub build: String,
}

/// A part of set-up that makes files in the tree from the project's sources.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Generator {
    /// This does that part again, without the network.
    pub command: String,
    /// These globs match the files that the command reads.
    pub inputs: Vec<String>,
}

/// What the host needs to know about a set-up in order to use it for other trees.
#[derive(Debug, Clone, Default)]
pub struct SetupDetails {
    /// These globs match the files in the tree that depend only on the manifests.
    pub installed: Vec<String>,
    pub generators: Vec<Generator>,
    /// These commands complete the installation of a patch's manifests, with the network.
    pub fetch: Vec<String>,
    /// These folders of the project's build folder are caches that are keyed by content.
    pub caches: Vec<String>,
}

/// What one manifest asks to have installed, as one entry for each dependency or setting. It is
/// `None` if the runner does not understand the file.
pub type ManifestEntries = Option<Vec<String>>;
