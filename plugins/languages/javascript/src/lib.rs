//! The code that the JavaScript and TypeScript runners share.
//!
//! Each runner names its test framework with a [`Framework`], and passes most of the host's calls
//! on to the functions here. Set-up is in the SDK's `npm` module.

mod build_output;
mod classify;
mod collection;
mod command;
mod detect;
mod earlier_steps;
mod failed_steps;
mod flags;
pub mod framework;
mod framework_settings;
mod further_steps;
mod hook_files;
mod hooked_runner;
mod inner_packages;
mod names;
mod results;
mod script_calls;
mod selection;
mod shell;
mod step;
mod step_kind;
mod step_purpose;
mod steps;
mod suites;
mod test_script;

pub use classify::classify;
pub use command::TestCommand;
pub use detect::{detect, only_runs_known_packages};
pub use framework::Framework;
pub use patchproof_sdk::npm::Trees as JavaScriptTrees;
pub use results::{parse_events, parse_events_with_full_ids};
pub use selection::{hooked_invocation, no_tests, reporter_helpers, select_by_filters};
pub use suites::ScriptSuites;
