//! The tools that the model may call, and the patch that its calls build.
//!
//! `specs` describes the tools to the model, and [`ParsedCall::parse`] checks each call that comes
//! back. A call that steers the run, such as `submit_plan`, is left to the current stage. Any other
//! call is an [`Action`], which the [`Toolbox`] carries out in the private copy of the repository.

mod action;
mod answer;
mod arguments;
mod background_testbed;
mod calls;
mod commands;
mod derive_specs;
mod draft;
mod edit;
mod file_edits;
mod listing;
mod meaning;
mod moves;
mod new_files;
mod plugin_calls;
mod plugin_schema;
mod plugin_tools;
mod read;
mod search;
mod skill_library;
mod specs;
mod stage_calls;
mod structure;
mod symbols;
mod toolbox;
mod trials;
mod work_area;

pub use action::Action;
pub use answer::CallFinding;
pub use arguments::{fit_arguments, parse_arguments};
pub use calls::{ParsedCall, Review, ReviewVerdict};
pub use derive_specs::derive_specs;
pub use plugin_tools::PluginTools;
pub use skill_library::SkillLibrary;
pub use specs::{
    answer_tool, challenge_tools, meaning_tool, review_tools, skill_tool, working_tools,
};
pub use stage_calls::{ChallengeCall, ReviewCall, parse_stage_call};
pub use toolbox::{ToolResources, Toolbox};
