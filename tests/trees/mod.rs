//! Tests that a tree's result depends on that tree alone: on its own dependencies, its own
//! generated and built files, and nothing that another test run left behind.

mod builds;
mod dependencies;
mod dependency_source;
mod generated;
mod leftovers;
mod local_packages;
mod manifests;
pub mod project;
mod registry;
