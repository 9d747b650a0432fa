//! Decides what becomes of a package that lies inside another one.

use patchproof_sdk::npm::{self, Package};
use patchproof_sdk::{path, repo};
use serde_json::Value;

use crate::collection::{Collection, TEST_GLOBS, collected_by};
use crate::framework::{Framework, NODE_TEST};
use crate::names::TEST_WORDS;
use crate::shell::{self, is_among};
use crate::step::{Kind, Step};
use crate::steps::Scripts;
use crate::test_script::find_main_step;

/// A package in one of these folders is a sample, unless a workspace lists it.
const SAMPLE_FOLDERS: &str =
    "bench benchmark benchmarks demo demos playground playgrounds template templates";

/// The tests that an outer package runs with its frameworks.
pub struct OuterTests(Vec<Collection>);

impl OuterTests {
    /// Reads the steps of `outer` that start `framework`, or any framework if that is `None`.
    pub fn read(outer: &Scripts, framework: Option<&Framework>) -> Self {
        let mut steps = outer.steps_of_script("test");
        steps.retain(|step| framework.is_none() || step.kind.framework() == framework);
        let main_step = find_main_step(outer, framework);
        let is_new = |main: &Step| !steps.iter().any(|step| step.is_same(main));
        let main_step = main_step.filter(is_new);

        let steps = steps.iter().chain(&main_step);
        let collections = steps.filter_map(|step| collected_by(&outer.root, step));
        Self(collections.collect())
    }

    /// Tells whether some of these tests belong to the package `inner`.
    pub fn include(&self, inner: &Scripts) -> bool {
        let mut files = self.0.iter().flat_map(|collection| &collection.files);
        files.any(|file| path::relative(&inner.root, file).is_some())
    }

    /// Tells whether it is certain that none of these tests belongs to the package `inner`.
    pub fn leave_out(&self, inner: &Scripts) -> bool {
        self.0.iter().all(|collection| collection.is_complete) && !self.include(inner)
    }
}

/// Tells whether the package's scripts run tests that lie in it.
pub fn has_own_tests(inner: &Scripts) -> bool {
    let has_test_files = !repo::find(&inner.root, TEST_GLOBS).is_empty();
    let runs_own_tests = |step: &Step| match step.kind {
        // Many members of a workspace have a script, but no tests yet.
        Kind::Framework(_) => {
            let collection = || collected_by(&inner.root, step);
            has_test_files || collection().is_some_and(|found| !found.files.is_empty())
        }
        Kind::Tests | Kind::Unrunnable(_) => true,
        Kind::Program => has_test_files,
        // A tool that is not known may have a command for tests, as in `ng test`.
        Kind::Other => {
            let words = shell::words(&step.command);
            has_test_files && words.get(1).is_some_and(|word| is_among(TEST_WORDS, word))
        }
        Kind::OtherPackages => false,
    };

    let mut steps = inner.steps_of_script("test");
    steps.extend(find_main_step(inner, None));
    steps.iter().any(runs_own_tests) && !is_sample(&inner.root)
}

fn is_sample(root: &str) -> bool {
    let mut names = root.split('/');
    names.any(|name| is_among(SAMPLE_FOLDERS, name)) && !is_workspace_member(root)
}

fn is_workspace_member(root: &str) -> bool {
    let members = npm::listed_roots(npm::find_workspace_root(root));
    members.iter().any(|member| member == root)
}

/// Tells whether set-up would install `framework` and the dependencies of the package `inner`.
pub fn can_be_set_up(inner: &Scripts, framework: &Framework) -> bool {
    let install_root = npm::find_workspace_root(&inner.root);
    if install_root == inner.root {
        // Otherwise its script counts on the programs of the outer package.
        return *framework == NODE_TEST || inner.package.depends_on(framework.name);
    }
    let installed = Package::read(install_root);
    let mut names = dependency_names(&inner.root).into_iter();
    is_workspace_member(&inner.root) || names.all(|name| installed.depends_on(&name))
}

fn dependency_names(root: &str) -> Vec<String> {
    let manifest = repo::text(root, "package.json").unwrap_or_default();
    let manifest: Value = serde_json::from_str(&manifest).unwrap_or_default();
    let sections = ["dependencies", "devDependencies"].into_iter();
    let entries = sections.filter_map(|section| manifest[section].as_object());
    entries.flatten().map(|(name, _)| name.clone()).collect()
}
