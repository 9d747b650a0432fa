//! What a tool plugin must do with a sample: describe usable tools, and answer the calls in `calls.json`.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::{Checks, Sample};
use crate::context::{Index, ProjectContext};
use crate::plugin::types::tool::{Situation, Stage};
use crate::skills::{Catalogue, TestSettings, choose_runners};
use crate::tools::{PluginTools, SkillLibrary, ToolResources, Toolbox};
use crate::{input, text};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expectation {
    tool: String,
    #[serde(default)]
    arguments: serde_json::Map<String, Value>,
    /// Text that the answer must hold.
    #[serde(default)]
    expect: String,
    #[serde(default)]
    fails: bool,
}

impl Checks<'_> {
    pub(super) fn try_tool(&mut self, sample: &Sample) {
        let (skills, mut situation) = (std::slice::from_ref(self.skill), Situation::empty());
        let (extensions, warnings) =
            PluginTools::load(&self.engine, skills, &sample.tree, &situation);
        let names: Vec<String> = extensions.specs().map(|spec| spec.name).collect();
        let mut toolbox = None;
        self.expect(
            "describe",
            "`when` in skill.toml must match a file; tool.wit has the rules for a `spec`.",
            |own| {
                ensure!(warnings.is_empty(), "{}", warnings.join("\n"));
                ensure!(!names.is_empty(), "it adds no tool");
                let guide = ProjectContext::new(
                    Index::open(&sample.repository.objects, &own.engine, &[]),
                    &sample.tree,
                );
                let kit = ToolResources {
                    project: guide,
                    skill_library: SkillLibrary::new(&[]),
                    plugin_tools: extensions,
                };
                // As in a run, its commands get the project's toolchains, where a built-in runner finds any.
                let mut built_in = Catalogue::load(None, &[], None).skills;
                built_in.retain(|_| own.skill.may_run_commands());
                let runners = choose_runners(
                    &own.engine,
                    &built_in,
                    &sample.tree,
                    &TestSettings::default(),
                );
                toolbox = Some(Toolbox::new(
                    own.bench(sample, runners.unwrap_or_default())?,
                    kit,
                    false,
                    false,
                )?);
                Ok(names.join(", "))
            },
        );
        let Some(mut toolbox) = toolbox else { return };

        situation.stage = Stage::ExecuteStep;
        let mut call = |name: &str, arguments: &str| {
            toolbox.call_plugin_tool((name, arguments), &situation, &|_| {})?
        };
        let grant = if self.skill.lacks_grant() {
            " It has no grant here: pass --grant."
        } else {
            ""
        };
        let advice = format!(
            r#"calls.json is a list of {{"tool", "arguments", "expect", "fails"}}, made in order.{grant}"#
        );
        self.expect("calls", &advice, |_| {
            let file = sample.folder.join("calls.json");
            let read = || -> Result<Vec<Expectation>> {
                Ok(serde_json::from_str(
                    &input::read_text(&file).map_err(anyhow::Error::msg)?,
                )?)
            };
            let expectations = read().with_context(|| format!("cannot use {}", file.display()))?;
            for (
                number,
                Expectation {
                    tool,
                    arguments,
                    expect,
                    fails,
                },
            ) in (1..).zip(&expectations)
            {
                let answer = call(tool, &serde_json::to_string(arguments)?)?;
                let (Ok(said) | Err(said)) = &answer;
                if answer.is_err() != *fails || !said.contains(expect) {
                    let how = if answer.is_err() {
                        "fails with"
                    } else {
                        "answers"
                    };
                    bail!(
                        "call {number}, of {tool}, {how}: {}",
                        text::truncate(said, 500)
                    );
                }
            }
            Ok(format!(
                "{} as expected",
                text::pluralize(expectations.len(), "answer")
            ))
        });
        self.expect(
            "damage",
            "Models send wrong arguments. Answer those with an error, and do not panic.",
            |_| {
                names
                    .iter()
                    .try_for_each(|name| call(name, "{}").map(drop))?;
                Ok("missing arguments get an answer".into())
            },
        );
    }
}
