//! Calls the export of the `check-source` world, and converts between its types and the host's.

pub use generated::CheckSourcePre;
use generated::exports::patchproof::skill::checks as wit;

use crate::plugin::adapter::ChecksAdapter;
use crate::plugin::call::{Call, CallResult};
use crate::plugin::call_state::CallState;
use crate::plugin::types::checks as host;

#[allow(missing_docs, clippy::undocumented_unsafe_blocks)]
mod generated {
    wasmtime::component::bindgen!({
        path: "wit/0.2.0",
        world: "check-source",
        exports: { default: async },
    });
}

impl ChecksAdapter for CheckSourcePre<CallState> {
    fn find(&self, call: Call, project: &host::CheckProject) -> CallResult<host::ProjectCommands> {
        let project = wit::Project {
            root: project.root.clone(),
            runner: project.runner.clone(),
            language: project.language.clone(),
            known_commands: project.known_commands.clone(),
            read_ci: project.read_ci,
        };
        call.run(async |store| {
            let instance = self.instantiate_async(&mut *store).await?;
            let exports = instance.patchproof_skill_checks();
            Ok(exports.call_find(store, &project).await?.into())
        })
    }
}

impl From<wit::Commands> for host::ProjectCommands {
    fn from(commands: wit::Commands) -> Self {
        Self {
            checks: commands.checks.into_iter().map(Into::into).collect(),
            tests: commands.tests.into_iter().map(Into::into).collect(),
            variables: commands.variables,
            problems: Vec::new(),
        }
    }
}

impl From<wit::Check> for host::Check {
    fn from(check: wit::Check) -> Self {
        Self {
            name: check.name,
            command: check.command,
            folder: check.folder,
            probe: check.probe,
            place: check.place,
            is_configured: false,
        }
    }
}

impl From<wit::TestCommand> for host::TestCommand {
    fn from(test: wit::TestCommand) -> Self {
        Self {
            command: test.command,
            starts: test.starts,
            place: test.place,
        }
    }
}
