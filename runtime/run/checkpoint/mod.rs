//! What a stopped run needs in order to go on: `checkpoint.json`, and its patch as a git pack.
//!
//! The checkpoint is replaced whole at each stage, reply and tool result, and before each effect
//! on the outside world.

mod file;
mod pack;
mod v1;

pub use file::{StoppedRun, has_checkpoint, write};
pub use pack::{PATCH_FILE, delete_pack, stored_patched_tree, write_pack};
