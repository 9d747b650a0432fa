//! Calls the export of the `recipe-source` world, and converts between its types and the host's.

pub use generated::RecipeSourcePre;
use generated::exports::patchproof::skill::recipes as wit;

use crate::plugin::adapter::RecipesAdapter;
use crate::plugin::call::{Call, CallResult};
use crate::plugin::call_state::CallState;
use crate::plugin::types::recipes as host;

#[allow(missing_docs, clippy::undocumented_unsafe_blocks)]
mod generated {
    wasmtime::component::bindgen!({
        path: "wit/0.2.0",
        world: "recipe-source",
        exports: { default: async },
    });
}

impl RecipesAdapter for RecipeSourcePre<CallState> {
    fn read(&self, call: Call, project: &host::RecipeProject) -> CallResult<host::Recipe> {
        let project = wit::Project {
            root: project.root.clone(),
            runner: project.runner.clone(),
            language: project.language.clone(),
            arguments: project.arguments.clone(),
        };
        call.run(async |store| {
            let instance = self.instantiate_async(&mut *store).await?;
            let exports = instance.patchproof_skill_recipes();
            Ok(exports.call_read(store, &project).await?.into())
        })
    }
}

impl From<wit::Recipe> for host::Recipe {
    fn from(recipe: wit::Recipe) -> Self {
        Self {
            toolchains: recipe.toolchains.into_iter().map(Into::into).collect(),
            steps: recipe.steps.into_iter().map(Into::into).collect(),
            variables: recipe.variables.into_iter().map(Into::into).collect(),
            arguments: recipe.arguments.into_iter().map(Into::into).collect(),
            suites: recipe.suites.into_iter().map(Into::into).collect(),
            omissions: recipe.omissions.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<wit::Source> for host::Source {
    fn from(source: wit::Source) -> Self {
        let kind = match source.kind {
            wit::SourceKind::Manifest => host::SourceKind::Manifest,
            wit::SourceKind::VersionFile => host::SourceKind::VersionFile,
            wit::SourceKind::CiJob => host::SourceKind::CiJob,
            wit::SourceKind::AgentSetup => host::SourceKind::AgentSetup,
        };
        Self {
            kind,
            place: source.place,
        }
    }
}

impl From<wit::Toolchain> for host::ToolchainRequest {
    fn from(toolchain: wit::Toolchain) -> Self {
        Self {
            name: toolchain.name,
            versions: toolchain.versions,
            source: toolchain.source.into(),
        }
    }
}

impl From<wit::Step> for host::AddedStep {
    fn from(step: wit::Step) -> Self {
        Self {
            command: step.command,
            is_install: step.is_install,
            source: step.source.into(),
        }
    }
}

impl From<wit::Variable> for host::Variable {
    fn from(variable: wit::Variable) -> Self {
        Self {
            name: variable.name,
            value: variable.value,
            source: variable.source.into(),
        }
    }
}

impl From<wit::Arguments> for host::Arguments {
    fn from(arguments: wit::Arguments) -> Self {
        Self {
            words: arguments.words,
            narrows: arguments.narrows,
            source: arguments.source.into(),
        }
    }
}

impl From<wit::Suite> for host::AddedSuite {
    fn from(suite: wit::Suite) -> Self {
        Self {
            name: suite.name,
            runner: suite.runner,
            command: suite.command,
            report: None,
            arguments: suite.arguments,
            variables: suite.variables,
            source: suite.source.into(),
        }
    }
}

impl From<wit::Omission> for host::Omission {
    fn from(omission: wit::Omission) -> Self {
        Self {
            what: omission.what,
            reason: omission.reason,
            is_suite: omission.is_suite,
            source: omission.source.into(),
        }
    }
}
