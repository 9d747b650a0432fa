//! What the tools that change files or run commands work on.

use super::answer::CallFinding;
use super::background_testbed::BackgroundTestbed;
use super::draft::Draft;
use crate::testbed::TestbedProgress;
use crate::workspace::{ConfinedFolder, Scratch, Tree};

/// The reply to an edit that is tried while the model is still planning.
pub const EDIT_BEFORE_PLAN: &str = "Edits wait until you have called submit_plan.";

/// The parts of the toolbox that an edit or a command needs, borrowed for one tool call.
pub struct WorkArea<'a> {
    /// The testbed owns the private copy and the sandbox.
    pub testbed: &'a mut BackgroundTestbed,
    /// The repository's files without the patch.
    pub base: &'a Tree,
    /// The patch so far.
    pub draft: &'a mut Draft,
    /// The private copy's files on disk.
    pub files: &'a ConfinedFolder,
    /// The home folder and caches for the model's commands.
    pub scratch: &'a Scratch,
    /// What the call's commands and test runs have shown.
    pub findings: &'a mut Vec<CallFinding>,
    /// The callback that receives warnings and the testbed's events.
    pub progress: &'a dyn Fn(TestbedProgress),
}
