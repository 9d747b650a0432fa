//! The code that the Python runners share: finding projects, installing their dependencies,
//! telling tests from code, and starting a driver script.
//!
//! The logic that has to run on the project's Python is in `helpers/`.

mod build_system;
mod classify;
mod globs;
mod invoke;
mod local_packages;
mod manifests;
mod pyproject;
mod pytest_settings;
mod setup;
mod survey;
mod trees;
mod workspace;

pub use classify::classify;
pub use invoke::invoke;
pub use setup::prepare;
pub use survey::{Survey, survey_projects};
pub use trees::PythonTrees;
