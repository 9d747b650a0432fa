//! Calls a plugin's tool, and carries out the edits and commands that it asks for meanwhile.
//!
//! A plugin cannot touch the private copy. It asks the host for an [`Effect`], which needs the
//! user's grant and then follows the same rules as the model's edits and commands.

use std::time::Instant;

use anyhow::Result;

use super::answer::Answer;
use super::commands::{self, LEFT_OUT_NOTE, ToolCommand};
use super::file_edits;
use super::plugin_tools::ToolPlugin;
use super::work_area::{EDIT_BEFORE_PLAN, WorkArea};
use crate::plugin::types::tool::{Situation, Stage};
use crate::plugin::{Effect, EffectResult};
use crate::skills::Skill;
use crate::text;

const MAX_ANSWER_BYTES: usize = 30_000;
/// This output goes to the plugin and not to the model, so it can be long.
const MAX_COMMAND_OUTPUT_BYTES: usize = 512 << 10;

/// Calls the tool `name` of `plugin` with JSON `arguments`.
///
/// The outer error ends the run. The middle one is a failure of the plugin, such as a panic.
pub fn call_tool(
    area: &mut WorkArea,
    plugin: &ToolPlugin,
    name: &str,
    arguments: &str,
    situation: &Situation,
) -> Result<Result<Answer>> {
    let tree = area.draft.tree.clone();
    let mut handler = EffectHandler {
        area,
        skill: &plugin.skill,
        is_executing_step: situation.stage == Stage::ExecuteStep,
        first_effect_time: None,
        notes: Vec::new(),
    };

    let component = &plugin.component;
    let plugin_result = component.call((name, arguments), &tree, situation, |effect| {
        handler.handle(effect)
    })?;

    Ok(plugin_result.map(|answer| match answer {
        Ok(output) => Ok(format_output(output, handler.notes)),
        Err(problem) => Err(format_output(problem, handler.notes)),
    }))
}

/// Adds the host's notes to what a plugin answered, and cuts the whole to size.
fn format_output(output: String, notes: Vec<String>) -> String {
    let output = if output.trim().is_empty() {
        "(nothing)".into()
    } else {
        output
    };

    let mut parts = vec![output];
    parts.extend(notes);
    text::truncate_middle(&parts.join("\n"), MAX_ANSWER_BYTES)
}

/// Carries out the effects that a plugin asks for during one call.
struct EffectHandler<'call, 'area> {
    area: &'call mut WorkArea<'area>,
    skill: &'call Skill,
    /// The patch can change only while a step of the plan is executed.
    is_executing_step: bool,
    first_effect_time: Option<Instant>,
    /// Notes on changes that were refused. The model gets them, whatever the plugin answers.
    notes: Vec<String>,
}

impl EffectHandler<'_, '_> {
    fn handle(&mut self, effect: Effect) -> Result<EffectResult> {
        // The plugin's clock stops while the host works for it, so its effects share a time limit.
        let timeout = self
            .area
            .testbed
            .wait(self.area.progress)?
            .command_timeout();
        let first_effect_time = self.first_effect_time.get_or_insert_with(Instant::now);
        if first_effect_time.elapsed() >= timeout {
            return Ok(self.refuse("this call has had all the time that one command gets"));
        }

        let answer = match effect {
            Effect::Run { command } => return self.run_command(command),

            // All other effects are edits.
            _ if !self.skill.may_edit() => {
                let is_requested = self.skill.as_tool().is_some_and(|tool| tool.edit);
                return Ok(self.refuse_without_grant("edit", is_requested));
            }
            _ if !self.is_executing_step => return Ok(self.refuse(EDIT_BEFORE_PLAN)),
            Effect::Replace { path, old, new } => {
                file_edits::replace(self.area, &path, &old, &new)?
            }
            Effect::Write { path, contents } => file_edits::write(self.area, &path, &contents)?,
            Effect::Delete { path } => file_edits::delete(self.area, &path)?,
        };
        Ok(self.reply(answer, None))
    }

    fn run_command(&mut self, words: Vec<String>) -> Result<EffectResult> {
        if !self.skill.may_run_commands() {
            let is_requested = self.skill.as_tool().is_some_and(|tool| tool.process);
            return Ok(self.refuse_without_grant("process", is_requested));
        }
        if words.is_empty() || words.iter().any(|word| word.contains('\0')) {
            return Ok(self.refuse("that is no command"));
        }

        let command = ToolCommand {
            words,
            plugin: Some(self.skill),
            max_output_bytes: MAX_COMMAND_OUTPUT_BYTES,
            may_edit: self.skill.may_edit() && self.is_executing_step,
        };
        let outcome = match commands::run_command(self.area, command)? {
            Ok(outcome) => outcome,
            Err(problem) => return Ok(self.refuse(&problem)),
        };

        // The model is told only of new files, and of changes to protected paths and submodules.
        // `Draft` starts its note on each of the latter with "Undone".
        let notes = outcome.notes.into_iter();
        let is_for_model =
            |note: &String| note.starts_with("Undone") || note.starts_with(LEFT_OUT_NOTE);
        self.notes.extend(notes.filter(is_for_model));
        Ok(self.reply(Ok(outcome.finished.output), outcome.finished.status))
    }

    /// Granting helps only if the skill asks for `capability`, so the refusal says what is lacking.
    fn refuse_without_grant(&self, capability: &str, is_requested: bool) -> EffectResult {
        let name = &self.skill.name;
        let remedy = if is_requested {
            format!("the user can run `patchproof skills grant {name}`")
        } else {
            format!("its skill.toml must first ask for `{capability}` under [tool]")
        };
        self.refuse(&format!(
            "the plugin {name} was not granted `{capability}`: {remedy}"
        ))
    }

    fn refuse(&self, reason: &str) -> EffectResult {
        self.reply(Err(reason.to_owned()), None)
    }

    /// Every reply carries the current tree, so that the plugin can read what it has changed.
    fn reply(&self, answer: Answer, exit_status: Option<i32>) -> EffectResult {
        EffectResult {
            output: answer,
            exit_status,
            tree: self.area.draft.tree.clone(),
        }
    }
}
