//! Checks a tool plugin on a sample. It must describe usable tools, and answer the calls in the
//! sample's `calls.json`.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::checks::Checks;
use super::host::{Host, built_in_skills};
use super::sample::Sample;
use crate::context::{Index, ProjectContext};
use crate::input;
use crate::plugin::types::tool::{Situation, Stage};
use crate::text::{pluralize, truncate};
use crate::tools::{PluginTools, SkillLibrary, ToolResources, Toolbox};

const MAX_ANSWER_BYTES: usize = 500;

/// One entry of `calls.json`: a call, and the answer that it must get. Serde's errors for that file
/// show the name of this struct.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expectation {
    tool: String,
    #[serde(default)]
    arguments: serde_json::Map<String, Value>,
    /// The answer must hold this text.
    #[serde(default, rename = "expect")]
    expected_text: String,
    /// Whether the answer must be an error.
    #[serde(default, rename = "fails")]
    must_fail: bool,
}

/// The plugin's tools, ready to be called on a sample.
struct LoadedTools {
    names: Vec<String>,
    toolbox: Toolbox,
}

/// Runs the checks for a tool plugin on one sample.
pub fn check_tool(checks: &mut Checks, host: &Host, sample: &Sample) {
    let hint = "`when` in skill.toml must match a file; tool.wit has the rules for a `spec`.";
    let result = load_tools(host, sample);
    let describe = |tools: &LoadedTools| tools.names.join(", ");
    let Some(mut tools) = checks.record_value("describe", hint, result, describe) else {
        return;
    };

    let hint = host.with_grant_reminder(
        r#"calls.json is a list of {"tool", "arguments", "expect", "fails"}, made in order."#,
    );
    let result = check_calls(&mut tools.toolbox, &sample.folder.join("calls.json"));
    checks.record("calls", &hint, result);

    let hint = "Models send wrong arguments. Answer those with an error, and do not panic.";
    checks.record("damage", hint, check_missing_arguments(&mut tools));
}

fn load_tools(host: &Host, sample: &Sample) -> Result<LoadedTools> {
    let skills = std::slice::from_ref(host.skill);
    let (plugin_tools, warnings) =
        PluginTools::load(&host.engine, skills, &sample.tree, &Situation::empty());
    let names: Vec<String> = plugin_tools.specs().map(|spec| spec.name).collect();
    ensure!(warnings.is_empty(), "{}", warnings.join("\n"));
    ensure!(!names.is_empty(), "it adds no tool");

    let toolbox = new_toolbox(host, sample, plugin_tools)?;
    Ok(LoadedTools { names, toolbox })
}

fn new_toolbox(host: &Host, sample: &Sample, plugin_tools: PluginTools) -> Result<Toolbox> {
    let index = Index::open(&sample.repository.objects, &host.engine, &[]);
    let resources = ToolResources {
        project: ProjectContext::new(index, &sample.tree),
        skill_library: SkillLibrary::new(&[]),
        plugin_tools,
    };

    // As in a run, the plugin's commands get the toolchains of the projects that built-in runners
    // find. A sample need not have such a project.
    let runner_skills = if host.skill.may_run_commands() {
        built_in_skills()
    } else {
        Vec::new()
    };
    let runners = host.choose_runners(&runner_skills, sample);
    let testbed = host.set_up_testbed(sample, runners.unwrap_or_default())?;

    let allow_protected = false;
    let take_baselines = false;
    Toolbox::new(testbed, resources, allow_protected, take_baselines)
}

fn check_calls(toolbox: &mut Toolbox, calls_file: &Path) -> Result<String> {
    let expectations = read_expectations(calls_file)
        .with_context(|| format!("cannot use {}", calls_file.display()))?;

    for (number, expectation) in (1..).zip(&expectations) {
        let tool = &expectation.tool;
        let arguments = serde_json::to_string(&expectation.arguments)?;
        let answer = call_tool(toolbox, tool, &arguments)?;

        let has_failed = answer.is_err();
        let (Ok(text) | Err(text)) = answer;
        if has_failed != expectation.must_fail || !text.contains(&expectation.expected_text) {
            let verb = if has_failed { "fails with" } else { "answers" };
            let text = truncate(&text, MAX_ANSWER_BYTES);
            bail!("call {number}, of {tool}, {verb}: {text}");
        }
    }

    let answers = pluralize(expectations.len(), "answer");
    Ok(format!("{answers} as expected"))
}

fn read_expectations(calls_file: &Path) -> Result<Vec<Expectation>> {
    let json = input::read_text(calls_file).map_err(anyhow::Error::msg)?;
    Ok(serde_json::from_str(&json)?)
}

fn check_missing_arguments(tools: &mut LoadedTools) -> Result<String> {
    for name in &tools.names {
        // Any answer will do, even one that reports an error.
        let _answer = call_tool(&mut tools.toolbox, name, "{}")?;
    }
    Ok("missing arguments get an answer".into())
}

/// Calls a tool as the model would during a step. The inner result is the tool's answer, and the
/// outer error means that it gave none.
fn call_tool(toolbox: &mut Toolbox, name: &str, arguments: &str) -> Result<Result<String, String>> {
    let mut situation = Situation::empty();
    situation.stage = Stage::ExecuteStep;
    toolbox.call_plugin_tool((name, arguments), &situation, &|_| {})?
}
