//! Describes one installation: what set-up made from one version of the manifests.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::plugin::types::runner::Setup;
use crate::plugin::types::trees::SetupDetails;
use crate::skills::CiLines;
use crate::workspace::{Oid, Overlay, Tree};

/// Which versions of unpinned dependencies to install.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum DependencyDate {
    #[default]
    Today,
    BaseDay,
}

/// One way of setting the base up. The default is the one to try first.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SetupChoice {
    pub date: DependencyDate,
    pub ci_lines: CiLines,
}

/// The files that were made for one tree, or the step that failed to make them.
pub(super) type MadeFiles = Result<Vec<Overlay>, StepFailure>;

/// The dependencies of every project, as one version of the manifests names them.
#[derive(Clone)]
pub(super) struct Installation {
    /// Set-up ran on this tree. It is the base, with a patch's manifests if those were allowed.
    pub tree: Tree,
    /// These are the runners' instructions, in the order of the projects.
    pub plans: Vec<(Setup, SetupDetails)>,
    /// If a patch's manifests do not install, this says why.
    pub failure: Option<String>,
    pub generators: GeneratorPlan,
    /// This holds what the generators have made so far, by the id of the tree.
    pub generated: HashMap<Oid, MadeFiles>,
}

impl Installation {
    pub fn new(tree: Tree) -> Self {
        Self {
            tree,
            plans: Vec::new(),
            failure: None,
            generators: GeneratorPlan::default(),
            generated: HashMap::new(),
        }
    }
}

/// Says how to make the files that set-up generated again, for another tree.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct GeneratorPlan {
    /// These parts of set-up work without the network.
    pub steps: Vec<Step>,
    /// The steps make these files of set-up's, so they are taken away first.
    pub outputs: Vec<PathBuf>,
    /// Set-up made these files too, and the steps do not.
    pub other_files: Vec<PathBuf>,
    /// These globs match what is read by the parts of set-up that do not work without the network.
    /// A change to such a file may put `other_files` out of date.
    pub unrepeatable_inputs: Vec<String>,
    /// This is a digest of the files that the steps read when set-up ran. If it is empty, the steps
    /// run for every tree.
    pub step_inputs_digest: String,
    /// This is a digest of the files that matched `unrepeatable_inputs` then.
    pub unrepeatable_inputs_digest: String,
}

/// A shell command that generates or builds files without the network.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Step {
    /// The command runs in this project's folder, with its toolchain.
    pub project_index: usize,
    pub command: String,
    /// These globs match the files that the command reads.
    pub inputs: Vec<String>,
    pub origin: StepOrigin,
    /// The base gets the same files without this step, as if it only installs what is there already.
    #[serde(default)]
    pub is_idle: bool,
}

/// Says who gave a [`Step`].
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum StepOrigin {
    /// It is a runner's, or the user's `prepare` command.
    Runner,
    /// It is the user's `setup` command or a part of it. The parts share one shell, so that a `cd`
    /// or an `export` holds for those that follow.
    UserSetup,
    /// It is a step that the recipe adds to set-up.
    Recipe,
}

/// Says which of a list of steps failed, and how.
#[derive(Clone)]
pub(super) struct StepFailure {
    pub index: usize,
    pub message: String,
    pub has_timed_out: bool,
}

/// The latest build, which serves for as long as the same project is tested on the same tree.
pub(super) struct LastBuild {
    pub tree: Oid,
    pub project_index: usize,
    pub files: MadeFiles,
}
