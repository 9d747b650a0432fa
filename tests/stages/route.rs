//! Names the parts of a run's route, in the form that `Ran::route` returns.

/// The stages with which every run starts.
pub const START: &str = "preflight read_issue load_context";

/// The stages of one cycle whose plan has a single step.
pub const CYCLE: &str = "plan execute_step reflect test review";
