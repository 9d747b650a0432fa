//! What the model may call, and the patch that its calls build.

mod background;
mod calls;
mod commands;
mod draft;
mod edit;
mod extensions;
mod library;
mod listing;
mod read;
mod schema;
mod search;
mod specs;
mod structure;
mod symbols;
mod toolbox;

pub use calls::{Action, ParsedCall, Review, ReviewVerdict};
pub use extensions::Extensions;
pub use library::Library;
pub use specs::{answer_tool, review_tools, skill_tool, working_tools};
pub use toolbox::{ToolResources, Toolbox};
