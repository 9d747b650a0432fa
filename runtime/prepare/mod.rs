//! Gets a repository ready for work: finds it, reads its trees, and sets up its projects.
//!
//! The graph's stages and the commands that need no model share these steps.

mod changes;
mod commits;
mod local_clone;
mod no_runner;
mod plugins;
mod repository;
mod sandbox;
mod semantic_search;
mod testbed;
mod trees;

pub use changes::{find_git, name_files, working_tree};
pub use commits::{commit_named, fetch_pull_request_head};
pub use local_clone::LocalClone;
pub use plugins::Plugins;
pub use repository::{
    Connection, connect, open_branch, open_branch_with_history, open_checkout, open_remote_revision,
};
pub use sandbox::start_sandbox;
pub use semantic_search::open_semantic_search;
pub use testbed::{PreparedTestbed, SetupTrees, new_testbed, plan_testbed, set_up_testbed};
pub use trees::{commit_tree, tree_with_submodules};
