//! Tells which tests Cargo's `--package` selects.

use super::kind::Selection;
use crate::cargo_workspace::{CargoWorkspace, Package};

/// `names` are all the values of `--package` in one command.
pub fn of_packages(workspace: &CargoWorkspace, names: &[&str]) -> Selection {
    let is_chosen = |package: &&Package| names.iter().any(|name| package.is_named(name));
    let packages = || workspace.packages.iter();
    // A sample or a fixture may have the name of a member, and Cargo then takes the member.
    let is_tested_anyway =
        |chosen: &Package| packages().any(|other| other.is_default && other.name == chosen.name);

    if packages().filter(is_chosen).all(is_tested_anyway) {
        Selection::Part
    } else if packages().all(|package| !package.is_default || is_chosen(&package)) {
        Selection::More
    } else {
        Selection::Other
    }
}
