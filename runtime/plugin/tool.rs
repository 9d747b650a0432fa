//! Calls a tool plugin, which gives the model more tools.

use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::adapter::ToolAdapter;
use super::call::Call;
use super::call_state::ToolContext;
use super::effects::{self, Effect, EffectClient, EffectResult};
use super::engine::Engine;
use super::loader;
use super::types::tool::{Situation, Spec};
use crate::workspace::Tree;

/// A loaded component of the `tool` world. One component may offer several tools.
pub struct Tool {
    /// This is the plugin's name, not that of any tool which it offers.
    pub name: String,
    engine: Engine,
    adapter: Arc<dyn ToolAdapter>,
}

impl Tool {
    /// Compiles and links the component, without running any of its code.
    pub fn load(engine: &Engine, name: &str, wasm: &[u8]) -> Result<Self> {
        let adapter = loader::load(engine, name, wasm, "tool", |bindings, component| {
            bindings.adapt_tool(component)
        })?;
        Ok(Self {
            name: name.to_owned(),
            engine: engine.clone(),
            adapter,
        })
    }

    /// Asks which tools the plugin offers for `tree`. It cannot edit or run commands meanwhile.
    pub fn describe(&self, tree: &Tree, situation: &Situation) -> Result<Vec<Spec>> {
        let call = self.new_call(tree, situation, EffectClient::disconnected());
        self.adapter
            .describe(call)?
            .map_err(|cause| self.call_error("describe", &cause))
    }

    /// Calls one of the plugin's tools with the model's JSON arguments. The plugin runs on another
    /// thread, while `carry_out` handles each edit and command that it asks for on this one.
    ///
    /// The three layers of the result are, from the outside in:
    /// 1. The run cannot go on, because it was interrupted or `carry_out` failed.
    /// 2. The plugin failed, for example by trapping or by passing a limit.
    /// 3. The tool answered with an error, which is meant for the model.
    pub fn call(
        &self,
        (tool_name, arguments): (&str, &str),
        tree: &Tree,
        situation: &Situation,
        carry_out: impl FnMut(Effect) -> Result<EffectResult>,
    ) -> Result<Result<Result<String, String>>> {
        let (effect_client, effect_server) = effects::channel();

        let answer = std::thread::scope(|scope| {
            let plugin_thread = scope.spawn(|| {
                let call = self.new_call(tree, situation, effect_client);
                self.adapter.call(call, tool_name, arguments)
            });
            // The call holds the client, so serving ends when the call does.
            effect_server.serve(carry_out)?;
            plugin_thread
                .join()
                .map_err(|_| anyhow!("calling the plugin {} crashed", self.name))?
        })?;
        Ok(answer.map_err(|cause| self.call_error(tool_name, &cause)))
    }

    fn new_call(&self, tree: &Tree, situation: &Situation, effects: EffectClient) -> Call {
        let context = ToolContext {
            situation: situation.clone(),
            effects,
        };
        self.engine
            .new_call(&self.name, Some(tree))
            .with_tool_context(context)
    }

    fn call_error(&self, function: &str, cause: &str) -> anyhow::Error {
        anyhow!("the plugin {} failed in {function}: {cause}", self.name)
    }
}
