//! Skills: finding and installing them, and choosing the runner for each project.

mod authoring;
mod catalogue;
mod choose;
mod document;
mod folder;
mod grants;
mod install;
mod manifest;
mod registry;
mod scaffold;
mod servers;
mod test_settings;
mod toolchain;

use std::borrow::Cow;
use std::sync::LazyLock;

pub use catalogue::{Catalogue, Scope};
pub use choose::{ProjectRunner, choose_runners};
use folder::Folder;
pub use folder::Root;
use globset::GlobSet;
pub use grants::Grants;
pub use install::{BackgroundDiscovery, Installed, InstalledSkills, Installer, LOCK_FILE, Trust};
use manifest::Manifest;
pub use scaffold::scaffold;
pub use servers::Servers;
pub use test_settings::{ProjectSettings, Service, TestSettings};
pub use toolchain::{Grant, Host};

use crate::workspace::{Tree, glob_set};

/// A folder with SKILL.md. A plugin's has skill.toml and plugin.wasm too.
#[derive(Clone)]
pub struct Skill {
    pub name: String,
    pub description: String,
    pub scope: Scope,
    pub folder: Folder,
    /// SKILL.md after its front matter.
    guidance: String,
    manifest: Manifest,
    pub component: Cow<'static, [u8]>,
    /// Whether it gets the toolchain and the network that its manifest asks for.
    pub granted: bool,
}

impl Skill {
    pub fn is_prose(&self) -> bool {
        self.manifest.runner.is_none()
            && self.manifest.context.is_none()
            && self.manifest.tool.is_none()
    }

    pub fn kinds(&self) -> Vec<&'static str> {
        let kinds = [
            ("prose", self.is_prose()),
            ("runner", self.manifest.runner.is_some()),
            ("context", self.manifest.context.is_some()),
            ("tool", self.manifest.tool.is_some()),
        ];
        kinds
            .into_iter()
            .filter_map(|(kind, is)| is.then_some(kind))
            .collect()
    }

    /// For the model, without the sections on frameworks that `manifests` do not mention.
    pub fn guidance(&self, manifests: &str) -> String {
        let manifests = manifests.to_lowercase();
        let applies = |section: &&str| {
            let sign = self
                .manifest
                .frameworks
                .get(section.lines().next().unwrap_or_default());
            sign.is_none_or(|sign| manifests.contains(sign))
        };
        self.guidance
            .split("\n## ")
            .filter(applies)
            .collect::<Vec<_>>()
            .join("\n## ")
    }

    /// The name of its language, and of each of its frameworks that `manifests` mention.
    pub fn topics(&self, manifests: &str) -> Vec<String> {
        let manifests = manifests.to_lowercase();
        let frameworks = self
            .manifest
            .frameworks
            .iter()
            .filter(|(_, sign)| manifests.contains(*sign));
        self.as_runner()
            .language
            .iter()
            .chain(frameworks.map(|(name, _)| name))
            .map(|name| name.to_lowercase())
            .collect()
    }

    pub fn as_tool(&self) -> Option<&manifest::Tool> {
        self.manifest.tool.as_ref()
    }

    pub fn adds_tools_to(&self, tree: &Tree) -> bool {
        self.as_tool()
            .is_some_and(|tool| tool.when.as_ref().is_none_or(|when| tree.has_any(when)))
    }

    pub fn sources(&self) -> GlobSet {
        glob_set(&self.as_runner().sources)
    }

    pub fn tests(&self) -> GlobSet {
        glob_set(&self.as_runner().tests)
    }

    /// The command for a formatter or a type checker, given by name or in full.
    pub fn checker<'a>(&'a self, setting: &'a str) -> &'a str {
        self.manifest
            .checkers
            .get(setting)
            .map_or(setting, String::as_str)
    }

    pub fn toolchain_check(&self) -> Option<&str> {
        self.manifest.toolchain.check.as_deref()
    }

    /// Which files it outlines, if it is a context extractor.
    pub fn as_extractor(&self) -> Option<&manifest::Context> {
        self.manifest.context.as_ref()
    }

    /// For a skill that is no runner, one that applies to nothing.
    fn as_runner(&self) -> &manifest::Runner {
        static NONE: LazyLock<manifest::Runner> = LazyLock::new(Default::default);
        self.manifest.runner.as_ref().unwrap_or(&NONE)
    }

    fn is_called(&self, name: &str) -> bool {
        std::iter::once(&self.name)
            .chain(&self.as_runner().aliases)
            .any(|own| own.eq_ignore_ascii_case(name))
    }
}
