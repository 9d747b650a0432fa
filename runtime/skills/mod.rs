//! Skills: finding them, and choosing the runner for each project.

mod catalogue;
mod choose;
mod manifest;
mod toolchain;

use std::borrow::Cow;

pub use catalogue::find;
pub use choose::{Chosen, choose_runners};
use manifest::Manifest;
pub use toolchain::{Grant, Host};

/// A folder with SKILL.md, skill.toml and plugin.wasm.
#[derive(Clone)]
pub struct Skill {
    pub name: String,
    /// SKILL.md after its front matter, for the model.
    pub guidance: String,
    manifest: Manifest,
    component: Cow<'static, [u8]>,
    /// Whether it gets the toolchain and the network that its manifest asks for.
    granted: bool,
}
