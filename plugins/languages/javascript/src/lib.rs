//! The code that the JavaScript and TypeScript runners share.
//!
//! Each runner describes its test framework with a [`Framework`], and passes most of the host's
//! calls on to the functions here.

mod classify;
mod command;
mod detect;
mod earlier_steps;
mod framework;
mod hook_files;
mod package;
mod package_manager;
mod results;
mod selection;
mod setup;
mod test_script;
mod trees;
mod workspace;

pub use classify::classify;
pub use command::test_command;
pub use detect::detect;
pub use framework::Framework;
pub use results::{parse_events, parse_events_with_full_ids};
pub use selection::{reporter_helpers, selected_paths};
pub use setup::prepare;
pub use trees::JavaScriptTrees;
