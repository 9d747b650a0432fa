//! Finds, installs and grants permissions to skills, and chooses the runner for each project.
//!
//! A [`Skill`] is a folder with advice for the model, and perhaps a plugin. A [`Catalogue`] gathers
//! the skills of the repository, the user and this executable. `install` fetches more of them.

mod authoring;
mod catalogue;
mod checks;
mod choose;
mod document;
mod folder;
mod grants;
mod host_access;
mod host_environment;
mod install;
mod languages;
mod manifest;
mod permissions;
mod project_runner;
mod recipe;
mod registry;
mod repository_placeholder;
mod scaffold;
mod servers;
mod skill;
mod suites;
mod test_settings;

pub use catalogue::{Catalogue, PROJECT_SKILLS_FOLDER};
pub use choose::{NoRunner, RunnerChooser};
pub use folder::FolderRoot;
pub use grants::Grants;
pub use host_access::HostAccess;
pub use host_environment::HostEnvironment;
pub use install::{
    BackgroundDiscovery, InstallOutcome, InstalledSkills, Installer, LOCK_FILE, TrustedOwners,
    discover_skills, list_discovered_skills, restore_pinned_skills,
};
pub use languages::{languages_in, search_runners};
pub use manifest::VersionedToolchain;
pub use project_runner::ProjectRunner;
pub use recipe::CiLines;
pub use registry::search_registry;
pub use repository_placeholder::{REPOSITORY_PLACEHOLDER, with_repository_root};
pub use scaffold::scaffold;
pub use servers::SkillServers;
pub use skill::{Scope, Skill};
pub use test_settings::{COMMAND_RUNNER, ProjectSettings, Service, TestSettings};
