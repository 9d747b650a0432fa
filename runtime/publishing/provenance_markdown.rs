//! Writes the folded block that says how the evidence was taken, and how to take it again.

use super::evidence_markdown::code_span;
use crate::evidence::{Evidence, ProjectProvenance, Provenance};

// With these limits the block stays small beside GitHub's limit on a body.
const MAX_PROJECTS: usize = 5;
const MAX_COMMANDS: usize = 6;

/// `further_facts` are Markdown, one line each. Returns `None` if there is nothing to say.
pub fn provenance_block(evidence: &Evidence, further_facts: &[String]) -> Option<String> {
    let provenance = evidence.provenance.as_ref();
    let mut facts = provenance.map(facts_of).unwrap_or_default();
    facts.extend_from_slice(further_facts);
    if facts.is_empty() {
        return None;
    }

    let items: Vec<String> = facts.iter().map(|fact| format!("- {fact}")).collect();
    let mut blocks = vec![
        "<details><summary>Provenance</summary>".to_owned(),
        items.join("\n"),
    ];
    if let Some(provenance) = provenance {
        let command = code_span(&verify_command(evidence, provenance));
        blocks.push(format!(
            "To take this evidence again, check out the change and run {command}."
        ));
    }
    blocks.push("</details>".into());
    Some(blocks.join("\n\n"))
}

fn facts_of(provenance: &Provenance) -> Vec<String> {
    let trees = &provenance.trees;
    let mut facts = vec![
        format!(
            "Patchproof {}, on the base commit `{}`.",
            provenance.version, provenance.base_commit
        ),
        format!(
            "Trees: base `{:.12}`, without the fix `{:.12}`, with it `{:.12}`.",
            trees.base, trees.before, trees.after
        ),
    ];
    let projects = &provenance.projects;
    facts.extend(projects.iter().take(MAX_PROJECTS).map(project_fact));
    if projects.len() > MAX_PROJECTS {
        facts.push(format!(
            "Further projects: {}.",
            projects.len() - MAX_PROJECTS
        ));
    }
    facts
}

fn project_fact(project: &ProjectProvenance) -> String {
    let mut fact = format!(
        "Project {}. Runner: {}.",
        code_span(&project.project),
        code_span(&project.runner)
    );
    if project.has_user_environment {
        fact += " An environment that the user made took the place of set-up.";
    }

    // A suite with no arguments is recorded by its runner's name alone.
    let mut commands = project.commands.clone();
    commands.retain(|command| *command != project.runner);
    for (label, texts) in [("Toolchains", &project.toolchains), ("Commands", &commands)] {
        // The suites come last, and matter most.
        let hidden_count = texts.len().saturating_sub(MAX_COMMANDS);
        let mut spans = Vec::new();
        if hidden_count > 0 {
            spans.push(format!("{hidden_count} not shown"));
        }
        spans.extend(texts[hidden_count..].iter().map(|text| code_span(text)));
        if !spans.is_empty() {
            fact += &format!(" {label}: {}.", spans.join(", "));
        }
    }
    fact
}

fn verify_command(evidence: &Evidence, provenance: &Provenance) -> String {
    let mut words = vec!["patchproof verify --base", &provenance.base_commit];
    words.extend(provenance.flags.iter().map(String::as_str));
    words.extend(evidence.mutants.is_some().then_some("--mutants"));
    words.extend(evidence.hunks.is_some().then_some("--hunks"));
    words.join(" ")
}
