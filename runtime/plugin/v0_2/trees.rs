//! Calls the exports of the `tree-support` world, and converts between its types and the host's.

pub use generated::TreeSupportPre;
use generated::exports::patchproof::skill::trees as wit;

use crate::plugin::adapter::TreesAdapter;
use crate::plugin::call::{Call, CallResult};
use crate::plugin::call_state::CallState;
use crate::plugin::types::trees as host;

#[allow(missing_docs, clippy::undocumented_unsafe_blocks)]
mod generated {
    wasmtime::component::bindgen!({
        path: "wit/0.2.0",
        world: "tree-support",
        exports: { default: async },
    });
}

impl TreesAdapter for TreeSupportPre<CallState> {
    fn describe_setup(
        &self,
        call: Call,
        project: &host::TreeProject,
    ) -> CallResult<host::SetupDetails> {
        let project = wit::Project::from(project);
        call.run(async |store| {
            let instance = self.instantiate_async(&mut *store).await?;
            let exports = instance.patchproof_skill_trees();
            let details = exports.call_describe_setup(store, &project).await?;
            Ok(details.into())
        })
    }

    fn build(&self, call: Call, project: &host::TreeProject) -> CallResult<Vec<String>> {
        let project = wit::Project::from(project);
        call.run(async |store| {
            let instance = self.instantiate_async(&mut *store).await?;
            let exports = instance.patchproof_skill_trees();
            exports.call_build(store, &project).await
        })
    }

    fn read_manifests(
        &self,
        call: Call,
        project: &host::TreeProject,
        paths: &[String],
    ) -> CallResult<Vec<host::ManifestEntries>> {
        let project = wit::Project::from(project);
        call.run(async |store| {
            let instance = self.instantiate_async(&mut *store).await?;
            let exports = instance.patchproof_skill_trees();
            exports.call_read_manifests(store, &project, paths).await
        })
    }
}

impl From<&host::TreeProject> for wit::Project {
    fn from(project: &host::TreeProject) -> Self {
        Self {
            root: project.root.clone(),
            arguments: project.arguments.clone(),
            tree: project.tree.clone(),
            environment: project.environment.clone(),
            build: project.build.clone(),
        }
    }
}

impl From<wit::SetupDetails> for host::SetupDetails {
    fn from(details: wit::SetupDetails) -> Self {
        Self {
            installed: details.installed,
            generators: details.generators.into_iter().map(Into::into).collect(),
            fetch: details.fetch,
            caches: details.caches,
        }
    }
}

impl From<wit::Generator> for host::Generator {
    fn from(generator: wit::Generator) -> Self {
        Self {
            command: generator.command,
            inputs: generator.inputs,
        }
    }
}
