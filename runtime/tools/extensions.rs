//! The tools that plugins add. A plugin that fails costs only its own tools.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::toolbox::{Answer, Listener};
use super::{Action, Toolbox, calls, schema};
use crate::github::visible_text;
use crate::model::ToolSpec;
use crate::plugin::situation::{Situation, Stage};
use crate::plugin::{Effect, Effected, Engine, Spec, Tool};
use crate::skills::Skill;
use crate::testbed::Progress;
use crate::text;
use crate::workspace::Tree;

const MOST_TOOLS_A_PLUGIN: usize = 16;
/// Providers refuse more than 128 in all.
const MOST_TOOLS: usize = 96;
const LONGEST_DESCRIPTION: usize = 1024;
const LONGEST_SCHEMA: usize = 8 << 10;
const ANSWER_BYTES: usize = 30_000;
const COMMAND_OUTPUT_BYTES: usize = 512 << 10;

#[derive(Default)]
pub struct Extensions(Vec<(ToolSpec, Arc<(Skill, Tool)>)>);

impl Extensions {
    /// Asks each tool plugin that applies to `tree` for its tools. Also gives warnings.
    pub fn load(
        engine: &Engine,
        skills: &[Skill],
        tree: &Tree,
        situation: &Situation,
    ) -> (Self, Vec<String>) {
        let (mut extensions, mut warnings) = (Self::default(), Vec::new());
        for skill in skills.iter().filter(|skill| skill.adds_tools_to(tree)) {
            let described = Tool::load(engine, &skill.name, &skill.component).and_then(|tool| {
                Ok((
                    tool.describe(tree, situation)?,
                    Arc::new((skill.clone(), tool)),
                ))
            });
            match described {
                Ok((specs, plugin)) => {
                    for (position, spec) in
                        specs.into_iter().enumerate().take(MOST_TOOLS_A_PLUGIN + 1)
                    {
                        let name = text::start(&spec.name, 80);
                        match extensions.check(spec, position) {
                            Ok(spec) => extensions.0.push((spec, plugin.clone())),
                            Err(error) => warnings.push(format!(
                                "{}'s tool {name:?} is left out: {error}.",
                                skill.name
                            )),
                        }
                    }
                }
                Err(error) => warnings.push(format!("Some tools are missing, as {error:#}.")),
            }
        }
        (extensions, warnings)
    }

    pub fn specs(&self) -> impl Iterator<Item = ToolSpec> {
        self.0.iter().map(|(spec, _)| spec.clone())
    }

    /// One tool that a provider refuses would end the run.
    fn check(
        &self,
        Spec {
            name,
            description,
            parameters,
        }: Spec,
        position: usize,
    ) -> Result<ToolSpec> {
        ensure!(
            position < MOST_TOOLS_A_PLUGIN,
            "a plugin may add {MOST_TOOLS_A_PLUGIN}"
        );
        ensure!(
            self.0.len() < MOST_TOOLS,
            "plugins have added {MOST_TOOLS} already"
        );
        let is_plain = name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        ensure!(
            is_plain && (1..=64).contains(&name.len()),
            "a name is up to 64 letters, digits, _ and -"
        );
        ensure!(
            !calls::is_built_in(&name) && self.0.iter().all(|(spec, _)| spec.name != name),
            "that name is taken"
        );
        ensure!(
            description.len() <= LONGEST_DESCRIPTION,
            "its description is over {LONGEST_DESCRIPTION} bytes"
        );
        ensure!(
            parameters.len() <= LONGEST_SCHEMA,
            "its parameters are over {LONGEST_SCHEMA} bytes"
        );
        Ok(ToolSpec {
            name,
            description: visible_text(&description),
            parameters: schema::parameters(&parameters)?,
        })
    }
}

impl Toolbox {
    /// The inner error is the plugin's own failure.
    pub fn call_extension(
        &mut self,
        (name, arguments): (&str, &str),
        situation: &Situation,
        progress: Listener,
    ) -> Result<Result<Answer>> {
        let Some((_, plugin)) = self.extensions.0.iter().find(|(spec, _)| spec.name == name) else {
            return Ok(Ok(Err(format!("There is no tool named {name:?}."))));
        };
        let (plugin, tree, mut first_effect) = (plugin.clone(), self.draft.tree.clone(), None);
        let ((skill, tool), mut notes) = (&*plugin, Vec::new());
        let answer = tool.call((name, arguments), &tree, situation, |effect| {
            let limit = self.bench.get(progress)?.timeout();
            let (said, exit_status) =
                match first_effect.get_or_insert_with(Instant::now).elapsed() < limit {
                    true => self.serve(effect, skill, situation, &mut notes, progress)?,
                    false => (
                        Err("this call has had all the time that one command gets".into()),
                        None,
                    ),
                };
            Ok(Effected {
                said,
                exit_status,
                tree: self.draft.tree.clone(),
            })
        })?;
        let cut = |said: String| {
            let said = if said.trim().is_empty() {
                "(nothing)".into()
            } else {
                said
            };
            text::ends(&[&[said][..], &notes].concat().join("\n"), ANSWER_BYTES)
        };
        Ok(answer.map(|answer| answer.map(cut).map_err(cut)))
    }

    pub(super) fn use_extension(
        &mut self,
        call: (&str, &str),
        situation: &Situation,
        progress: Listener,
    ) -> Result<Answer> {
        Ok(self
            .call_extension(call, situation, progress)?
            .unwrap_or_else(|error| {
                progress(Progress::Warning {
                    text: format!("{error:#}"),
                });
                Err(format!("Go on without this tool, as {error:#}"))
            }))
    }

    fn serve(
        &mut self,
        effect: Effect,
        skill: &Skill,
        situation: &Situation,
        notes: &mut Vec<String>,
        progress: Listener,
    ) -> Result<(Answer, Option<i32>)> {
        let ungranted = |what| {
            Ok((
                Err(format!(
                    "the plugin {} was not granted `{what}`",
                    skill.name
                )),
                None,
            ))
        };
        let action = match effect {
            Effect::Run { .. } if !skill.may_run_commands() => return ungranted("process"),
            Effect::Run { command }
                if command.is_empty() || command.iter().any(|word| word.contains('\0')) =>
            {
                return Ok((Err("that is no command".into()), None));
            }
            Effect::Run { command } => {
                let may_edit = skill.may_edit() && situation.stage == Stage::ExecuteStep;
                return Ok(
                    match self.execute(
                        command,
                        Some(skill),
                        COMMAND_OUTPUT_BYTES,
                        may_edit,
                        progress,
                    )? {
                        Ok((finished, more)) => {
                            notes
                                .extend(more.into_iter().filter(|note| note.starts_with("Undone")));
                            (Ok(finished.output), finished.status)
                        }
                        Err(problem) => (Err(problem), None),
                    },
                );
            }
            _ if !skill.may_edit() => return ungranted("edit"),
            Effect::Replace { path, old, new } => Action::StrReplaceInFile {
                path,
                old_str: old,
                new_str: new,
            },
            Effect::Write { path, contents } => Action::WriteFile {
                path,
                content: contents,
            },
            Effect::Delete { path } => Action::DeleteFile { path },
        };
        Ok((self.carry_out(&action, situation, progress)?, None))
    }
}
