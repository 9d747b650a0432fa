//! Sets up a JavaScript or TypeScript project with npm, Yarn or pnpm, as the built-in runners do.
//!
//! [`prepare`] chooses the package manager and installs at the root of the project's workspace.
//! [`Trees`] gives each tree its own packages, generated files and builds. With them, a runner only
//! has to find, run and read its tests:
//!
//! ```ignore
//! use patchproof_sdk::npm::{self, Package, Trees};
//!
//! patchproof_sdk::export_runner!(Uvu);
//! patchproof_sdk::export_trees!(Trees);
//!
//! impl Guest for Uvu {
//!     fn detect() -> Vec<Project> {
//!         let mut roots = repo::project_folders("package.json");
//!         roots.retain(|root| Package::read(root).depends_on("uvu"));
//!         let reason = "it depends on uvu";
//!         let project = |root: &String| repo::project(root, "package.json", Likely, reason);
//!         roots.iter().map(project).collect()
//!     }
//!
//!     fn prepare(project: Project, settings: Settings, places: Places) -> Setup {
//!         npm::prepare(&project, &settings, &places)
//!     }
//!
//!     // `classify`, `invoke` and `parse` follow.
//! }
//! ```
//!
//! The runner's `skill.toml` must ask for the programs `node` and `npm`, and for the network during
//! set-up.

mod package;
mod package_manager;
mod setup;
mod trees;
mod workspace;

pub use package::Package;
pub use package_manager::run_script_command;
pub use setup::prepare;
pub use trees::Trees;
pub use workspace::{find_workspace_root, listed_roots};
