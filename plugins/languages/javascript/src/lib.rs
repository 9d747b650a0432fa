//! What the JavaScript and TypeScript runners share.

mod classify;
mod command;
mod package;
mod results;
mod setup;

pub use classify::classify;
pub use command::{command, reporter_helpers, selected};
pub use package::{Framework, detect};
pub use results::{parse_events, parse_json};
pub use setup::prepare;
