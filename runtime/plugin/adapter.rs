//! The traits that each served WIT version implements, so that the rest of the host need not know
//! which version a component was built for.
//!
//! An adapter holds a linked component. Each of its methods converts the arguments to the generated
//! types, runs the export of the same name in the given [`Call`], and converts the answer back.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use wasmtime::component::{InstancePre, Linker};

use super::call::{Call, CallResult};
use super::call_state::CallState;
use super::types::checks::{CheckProject, ProjectCommands};
use super::types::extractor::{Fact, Outline, Source};
use super::types::mutations::{Literal, Mutation};
use super::types::recipes::{Recipe, RecipeProject};
use super::types::runner::{
    Change, Invocation, Output, Places, Project, Report, Selection, Settings, Setup, Split,
};
use super::types::tool::Spec;
use super::types::trees::{ManifestEntries, SetupDetails, TreeProject};

/// A component whose imports are all resolved, and which is ready to be instantiated.
pub type LinkedComponent = InstancePre<CallState>;

/// The entry point of one WIT version. The methods that make an adapter fail if the component lacks
/// the exports of that world.
pub trait Bindings: Sync {
    /// Defines every import of this version in `linker`.
    fn add_imports(&self, linker: &mut Linker<CallState>) -> Result<()>;

    fn adapt_runner(&self, component: LinkedComponent) -> Result<Arc<dyn RunnerAdapter>>;

    /// Returns `None` if the component does not implement the `tree-support` world.
    fn adapt_trees(&self, _: LinkedComponent) -> Result<Option<Arc<dyn TreesAdapter>>> {
        Ok(None)
    }

    /// Returns `None` if the component does not implement the `recipe-source` world.
    fn adapt_recipes(&self, _: LinkedComponent) -> Result<Option<Arc<dyn RecipesAdapter>>> {
        Ok(None)
    }

    /// Returns `None` if the component does not implement the `check-source` world.
    fn adapt_checks(&self, _: LinkedComponent) -> Result<Option<Arc<dyn ChecksAdapter>>> {
        Ok(None)
    }

    fn adapt_extractor(&self, component: LinkedComponent) -> Result<Arc<dyn ExtractorAdapter>>;

    /// Returns `None` if the component does not implement the `mutation-source` world.
    fn adapt_mutations(&self, _: LinkedComponent) -> Result<Option<Arc<dyn MutationsAdapter>>> {
        Ok(None)
    }

    fn adapt_tool(&self, component: LinkedComponent) -> Result<Arc<dyn ToolAdapter>>;
}

/// The exports of the `runner` world. `Runner` documents them.
pub trait RunnerAdapter: Send + Sync {
    fn detect(&self, call: Call) -> CallResult<Vec<Project>>;

    fn prepare(
        &self,
        call: Call,
        project: &Project,
        settings: &Settings,
        places: &Places,
    ) -> CallResult<Setup>;

    fn classify(&self, call: Call, project: &Project, changes: &[Change])
    -> CallResult<Vec<Split>>;

    fn invoke(
        &self,
        call: Call,
        project: &Project,
        settings: &Settings,
        places: &Places,
        selection: &Selection,
    ) -> CallResult<Invocation>;

    fn parse(
        &self,
        call: Call,
        project: &Project,
        places: &Places,
        selection: &Selection,
        output: &Output,
    ) -> CallResult<Report>;
}

/// The exports of the `tree-support` world. `Runner` documents them.
pub trait TreesAdapter: Send + Sync {
    fn describe_setup(&self, call: Call, project: &TreeProject) -> CallResult<SetupDetails>;

    fn build(&self, call: Call, project: &TreeProject) -> CallResult<Vec<String>>;

    fn read_manifests(
        &self,
        call: Call,
        project: &TreeProject,
        paths: &[String],
    ) -> CallResult<Vec<ManifestEntries>>;
}

/// The export of the `recipe-source` world. `RecipeReader` documents it.
pub trait RecipesAdapter: Send + Sync {
    fn read(&self, call: Call, project: &RecipeProject) -> CallResult<Recipe>;
}

/// The export of the `check-source` world. `RecipeReader` documents it.
pub trait ChecksAdapter: Send + Sync {
    fn find(&self, call: Call, project: &CheckProject) -> CallResult<ProjectCommands>;
}

/// The exports of the `context` world. `Extractor` documents them.
pub trait ExtractorAdapter: Send + Sync {
    fn extract(&self, call: Call, sources: &[Source]) -> CallResult<Vec<Outline>>;

    fn facts(&self, call: Call, test_files: &[String]) -> CallResult<Vec<Fact>>;
}

/// The exports of the `mutation-source` world. `Extractor` documents them.
pub trait MutationsAdapter: Send + Sync {
    fn mutate(
        &self,
        call: Call,
        path: &str,
        text: &str,
        changed: &[Range<usize>],
    ) -> CallResult<Result<Vec<Mutation>, String>>;

    fn literals(
        &self,
        call: Call,
        path: &str,
        text: &str,
    ) -> CallResult<Result<Vec<Literal>, String>>;
}

/// The exports of the `tool` world. `Tool` documents them.
pub trait ToolAdapter: Send + Sync {
    fn describe(&self, call: Call) -> CallResult<Vec<Spec>>;

    fn call(&self, call: Call, name: &str, arguments: &str) -> CallResult<Result<String, String>>;
}
