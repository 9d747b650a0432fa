//! Gathers what the model is told about the project in its first message.

use super::project_commands::describe_commands;
use super::shared_cache::CacheSlot;
use crate::config::RepositorySettings;
use crate::context::{Briefing, BriefingRequest, ProjectContext};
use crate::github::visible_text;
use crate::run::{Run, RunRepository};
use crate::skills::Skill;
use crate::store::caches::Retention;
use crate::testbed::{self, Testbed};
use crate::text;

const MAX_GUIDANCE_BYTES: usize = 8000;
const MAX_MANIFEST_BYTES: usize = 1 << 20;

/// Writes the summary and the map of the project, or takes them from a fleet's cache.
pub fn project_briefing(
    run: &Run,
    repository: &RunRepository,
    project_context: &mut ProjectContext,
    request: &BriefingRequest,
    skills: &[Skill],
) -> Briefing {
    let skill_names: Vec<_> = skills.iter().map(|skill| &skill.name).collect();
    let mut inputs = format!("{:?}", (request.max_tokens, request.manifests, skill_names));
    if let Some(Ok(options)) = &run.settings.semantic_search {
        inputs += &options.endpoint.name();
    }
    // The fleet's logs and its manual call a cached briefing "context".
    let Some(slot) = CacheSlot::new(run, repository, "context", Retention::Durable, &inputs) else {
        return project_context.write_briefing(request);
    };

    if let Some(briefing) = slot.load(run) {
        // The cached briefing holds the root's instructions, so they count as shown.
        project_context.instructions.reset_to_root();
        return briefing;
    }
    let briefing = project_context.write_briefing(request);
    // Ctrl-C or an outage cuts a briefing short, and other runs must not get such a one.
    let semantic_search = project_context.semantic_search.as_ref();
    let lacks_meaning = semantic_search.is_some_and(|search| search.last_failure().is_some());
    if !run.network.interrupt.is_raised() && !lacks_meaning {
        slot.store(run, &briefing);
    }
    briefing
}

/// Joins the texts in which a project names its frameworks: its manifests and its stated facts.
pub fn framework_clues(testbed: &Testbed, repository_settings: &RepositorySettings) -> String {
    let mut clues = String::new();
    for path in testbed.manifests() {
        if let Some(bytes) = testbed.base.read(path, MAX_MANIFEST_BYTES) {
            clues += &String::from_utf8_lossy(&bytes);
        }
    }
    clues + &stated_facts(repository_settings)
}

/// Writes paragraphs on how each project is tested, with each runner's advice once.
pub fn testing_guidance(
    testbed: &Testbed,
    repository_settings: &RepositorySettings,
    framework_clues: &str,
) -> Vec<String> {
    let mut paragraphs = Vec::new();
    let mut seen_skills = Vec::new();
    for project in testbed::project_recipes(testbed) {
        let skill = &project.runner.skill;
        paragraphs.push(text::truncate(
            &describe_commands(&project),
            MAX_GUIDANCE_BYTES,
        ));

        if !seen_skills.contains(&skill.name) {
            seen_skills.push(skill.name.clone());
            paragraphs.push(text::truncate(
                &skill.guidance(framework_clues),
                MAX_GUIDANCE_BYTES,
            ));
        }
    }

    let facts = stated_facts(repository_settings);
    if !facts.is_empty() {
        let facts = text::truncate(&visible_text(&facts), MAX_GUIDANCE_BYTES);
        paragraphs.push(format!("The project says of itself:\n{facts}"));
    }
    paragraphs
}

/// Lists the facts that the repository states in its `skills.sh` file, one to a line. That is a
/// settings file. It is never executed, and is not the registry of the same name.
fn stated_facts(repository_settings: &RepositorySettings) -> String {
    let facts = repository_settings.facts.iter();
    facts
        .map(|(key, value)| format!("{key}: {value}\n"))
        .collect()
}
