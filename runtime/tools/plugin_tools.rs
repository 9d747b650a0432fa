//! Loads and checks the tools that plugins add. If a plugin fails, only its tools are lost.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::{calls, plugin_schema};
use crate::github::visible_text;
use crate::model::ToolSpec;
use crate::plugin::types::tool::{Situation, Spec};
use crate::plugin::{Engine, Tool};
use crate::skills::Skill;
use crate::text;
use crate::workspace::Tree;

const MAX_TOOLS_PER_PLUGIN: usize = 16;
/// Model providers refuse more than 128 tools, and the built-in ones need room too.
const MAX_PLUGIN_TOOLS: usize = 96;
const MAX_NAME_BYTES: usize = 64;
const MAX_DESCRIPTION_BYTES: usize = 1024;
const MAX_SCHEMA_BYTES: usize = 8 << 10;
/// How much of a rejected tool's name is quoted in the warning.
const MAX_QUOTED_NAME_BYTES: usize = 80;

/// The tools that plugins add to the built-in ones.
#[derive(Default)]
pub struct PluginTools {
    tools: Vec<PluginTool>,
}

/// One tool, and the plugin that provides it.
#[derive(Clone)]
pub struct PluginTool {
    pub spec: ToolSpec,
    pub plugin: Arc<ToolPlugin>,
}

/// A loaded plugin that provides one or more tools.
pub struct ToolPlugin {
    /// The skill that the plugin belongs to, which says what it was granted.
    pub skill: Skill,
    pub component: Tool,
}

impl PluginTools {
    /// Asks each tool plugin that applies to `tree` for its tools. Also returns a warning for each
    /// plugin or tool that had to be left out.
    pub fn load(
        engine: &Engine,
        skills: &[Skill],
        tree: &Tree,
        situation: &Situation,
    ) -> (Self, Vec<String>) {
        let mut plugin_tools = Self::default();
        let mut warnings = Vec::new();
        for skill in skills.iter().filter(|skill| skill.has_tools_for(tree)) {
            match plugin_tools.add_plugin(engine, skill, tree, situation) {
                Ok(tool_warnings) => warnings.extend(tool_warnings),
                Err(error) => warnings.push(format!("Some tools are missing, as {error:#}.")),
            }
        }
        (plugin_tools, warnings)
    }

    /// Returns the tools as they are described to the model.
    pub fn specs(&self) -> impl Iterator<Item = ToolSpec> {
        self.tools.iter().map(|tool| tool.spec.clone())
    }

    pub(super) fn find(&self, tool_name: &str) -> Option<&PluginTool> {
        self.tools.iter().find(|tool| tool.spec.name == tool_name)
    }

    /// Loads one plugin and adds its valid tools. Returns warnings about the others.
    fn add_plugin(
        &mut self,
        engine: &Engine,
        skill: &Skill,
        tree: &Tree,
        situation: &Situation,
    ) -> Result<Vec<String>> {
        let component = Tool::load(engine, &skill.name, &skill.component)?;
        let specs = component.describe(tree, situation)?;
        let plugin = Arc::new(ToolPlugin {
            skill: skill.clone(),
            component,
        });

        // Looking at just one tool over the limit gives one warning, however many there are.
        let mut warnings = Vec::new();
        for (position, spec) in specs.into_iter().enumerate().take(MAX_TOOLS_PER_PLUGIN + 1) {
            let name = text::truncate(&spec.name, MAX_QUOTED_NAME_BYTES);
            match self.validate(spec, position) {
                Ok(spec) => self.tools.push(PluginTool {
                    spec,
                    plugin: Arc::clone(&plugin),
                }),
                Err(error) => warnings.push(format!(
                    "{}'s tool {name:?} is left out: {error}.",
                    skill.name
                )),
            }
        }
        Ok(warnings)
    }

    /// Checks the tool at `position` in its plugin's list. A provider that refuses one tool refuses
    /// the whole request, which would end the run.
    fn validate(&self, spec: Spec, position: usize) -> Result<ToolSpec> {
        ensure!(
            position < MAX_TOOLS_PER_PLUGIN,
            "a plugin may add {MAX_TOOLS_PER_PLUGIN}"
        );
        ensure!(
            self.tools.len() < MAX_PLUGIN_TOOLS,
            "plugins have added {MAX_PLUGIN_TOOLS} already"
        );
        ensure!(
            is_valid_name(&spec.name),
            "a name is up to {MAX_NAME_BYTES} letters, digits, _ and -"
        );

        let is_taken = calls::is_built_in(&spec.name) || self.find(&spec.name).is_some();
        ensure!(!is_taken, "that name is taken");
        ensure!(
            spec.description.len() <= MAX_DESCRIPTION_BYTES,
            "its description is over {MAX_DESCRIPTION_BYTES} bytes"
        );
        ensure!(
            spec.parameters.len() <= MAX_SCHEMA_BYTES,
            "its parameters are over {MAX_SCHEMA_BYTES} bytes"
        );

        Ok(ToolSpec {
            name: spec.name,
            description: visible_text(&spec.description),
            parameters: plugin_schema::parse_parameters(&spec.parameters)?,
        })
    }
}

fn is_valid_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    name.chars().all(is_allowed) && (1..=MAX_NAME_BYTES).contains(&name.len())
}
