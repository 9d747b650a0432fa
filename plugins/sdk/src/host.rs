//! The functions that the real host provides. Native builds use `fake_host.rs` instead.

pub use crate::bindings::patchproof::skill::{log, repo, syntax};
pub use crate::tool_bindings::patchproof::skill::{edit, process, run};
