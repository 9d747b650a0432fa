//! The challenge stage: a separate conversation writes tests from the issue and the base.
//!
//! It comes before the first plan. So no tool can show it anything of the author's, as nothing
//! exists yet. Its files are kept in the state, and the author finds none of them in the copy.

use anyhow::{Context, Result};

use crate::agent::{self, AgentContext, ToolAnswer, prompts};
use crate::evidence::{self, ChallengeResult};
use crate::run::{Challenge, ChallengeFile, Dialogue, Run};
use crate::testbed::TrialFile;
use crate::text::pluralize;
use crate::tools::{ChallengeCall, challenge_tools, parse_stage_call, skill_tool};

const CLOSING_TOOL: &str = "submit_tests";
const MAX_TURNS: usize = 20;
const MAX_FILES: usize = 4;

pub fn run(run: &mut Run, agent: &mut AgentContext) -> Result<()> {
    if run.state.start_instructing() {
        // The author's briefing tells only of the issue and the base.
        let author = run.state.dialogue.as_ref();
        let briefing = author.context("there is no briefing")?.briefing.clone();
        let mut tools = challenge_tools();
        tools.extend(agent.toolbox.has_readable_skills().then(skill_tool));
        let dialogue = Dialogue::new(prompts::CHALLENGE, tools, briefing, agent.model.name());
        challenge(run)?.dialogue = Some(dialogue);
    }

    let note = match wait_for_tests(run, agent)? {
        Ok(summary) => {
            let files = pluralize(challenge(run)?.files.len(), "file");
            format!("{files} of challenge tests. {summary}")
        }
        Err(reason) => {
            challenge(run)?.files.clear();
            format!("going on without challenge tests: {reason}")
        }
    };
    run.session().note(note);

    let usage = run.state.usage;
    let challenge = challenge(run)?;
    challenge.dialogue = None;
    challenge.usage = Some(usage);
    Ok(())
}

fn challenge<'a>(run: &'a mut Run) -> Result<&'a mut Challenge> {
    let challenge = run.state.challenge.as_mut();
    challenge.context("the run has no challenge")
}

/// Answers the challenger's calls, and returns its summary, or the reason why it has no tests.
fn wait_for_tests(run: &mut Run, agent: &mut AgentContext) -> Result<Result<String, String>> {
    loop {
        let next = agent::next_call_within(run, &mut agent.model, CLOSING_TOOL, MAX_TURNS)?;
        let (call, parsed) = match next {
            Ok(call) => call,
            Err(reason) => return Ok(Err(reason)),
        };

        let answer = match parse_stage_call(&call) {
            Some(Ok(ChallengeCall::SubmitTests { summary })) => {
                if run.state.active_dialogue()?.has_unsent_error() {
                    Err("Not submitted, as a call before it failed. Read its result first.".into())
                } else if challenge(run)?.files.is_empty() {
                    return Ok(Err("the model submitted none".into()));
                } else {
                    return Ok(Ok(summary.unwrap_or_default()));
                }
            }
            Some(Ok(ChallengeCall::Decline { reason })) => return Ok(Err(reason)),
            Some(Ok(ChallengeCall::WriteFile { path, content })) => {
                write_file(run, agent, &path, content)?
            }
            Some(Ok(ChallengeCall::DeleteFile { path })) => delete_file(challenge(run)?, &path),
            Some(Err(problem)) => Err(problem),
            None => agent.read(run, &parsed, CLOSING_TOOL)?,
        };
        agent::answer_call(run, &call, answer)?;
    }
}

/// Runs a file of tests on the base, and keeps it if it gives a result there.
fn write_file(
    run: &mut Run,
    agent: &mut AgentContext,
    path: &str,
    content: String,
) -> Result<ToolAnswer> {
    let file = TrialFile {
        path,
        content: &content,
    };
    let toolbox = &mut agent.toolbox;
    let trial = match toolbox.try_test_file(file, &agent.overrides, &run.session().progress())? {
        Ok(trial) => trial,
        Err(problem) => return Ok(Err(problem)),
    };

    let files = &mut challenge(run)?.files;
    if files.len() >= MAX_FILES && !files.contains_key(&trial.path) {
        return Ok(Err(format!("Not kept, as you have {MAX_FILES} files.")));
    }
    let report = evidence::suite_text(&trial.suite);
    let results = ChallengeResult::of_file(&trial.path, &trial.suite);
    let fails_on_base = results.iter().any(ChallengeResult::failed);
    if !fails_on_base && !results.iter().any(ChallengeResult::passed) {
        return Ok(Err(format!("Not kept, as no test of it ran.\n{report}")));
    }

    let answer = format!("Wrote {}. On the unfixed code: {report}", trial.path);
    let file = ChallengeFile {
        content,
        fails_on_base,
        ..ChallengeFile::default()
    };
    files.insert(trial.path, file);
    Ok(Ok(answer))
}

fn delete_file(challenge: &mut Challenge, path: &str) -> ToolAnswer {
    match challenge.files.remove(path.trim_start_matches("./")) {
        Some(_) => Ok(format!("Deleted {path}.")),
        None => Err(format!("You have written no file {path}.")),
    }
}
