//! Calls the exports of a 0.1 tool plugin, and converts its answers to the host's types.

use super::generated::tool::ToolPre;
use super::generated::tool::exports::patchproof::skill::tools as wit;
use crate::plugin::adapter::ToolAdapter;
use crate::plugin::call::{Call, CallResult};
use crate::plugin::call_state::CallState;
use crate::plugin::types::tool as host;

impl ToolAdapter for ToolPre<CallState> {
    fn describe(&self, call: Call) -> CallResult<Vec<host::Spec>> {
        call.run(async |store| {
            let instance = self.instantiate_async(&mut *store).await?;
            let exports = instance.patchproof_skill_tools();
            let specs = exports.call_describe(store).await?;
            Ok(specs.into_iter().map(Into::into).collect())
        })
    }

    fn call(&self, call: Call, name: &str, arguments: &str) -> CallResult<Result<String, String>> {
        call.run(async |store| {
            let instance = self.instantiate_async(&mut *store).await?;
            let exports = instance.patchproof_skill_tools();
            exports.call_call(store, name, arguments).await
        })
    }
}

impl From<wit::Spec> for host::Spec {
    fn from(spec: wit::Spec) -> Self {
        Self {
            name: spec.name,
            description: spec.description,
            parameters: spec.parameters,
        }
    }
}
