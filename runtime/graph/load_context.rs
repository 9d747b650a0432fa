//! Sets the project up, writes the model's briefing, and starts the baseline.

use std::collections::BTreeSet;

use anyhow::Result;

use super::dialogue::Dialogue;
use super::preflight::{Equipment, Site};
use super::session::{Run, Work};
use super::workbench::{self, Plugins, Trees};
use super::{Event, Request, prompts};
use crate::config::RepositorySettings;
use crate::context::{Briefing, Guide, Index, Topic};
use crate::github::visible_text;
use crate::model::Model;
use crate::skills::{BackgroundDiscovery, Scope, Skill};
use crate::store::caches::Span;
use crate::testbed::{Overrides, Testbed};
use crate::text;
use crate::tools::{
    Extensions, Library, ToolResources, Toolbox, answer_tool, skill_tool, working_tools,
};
use crate::workspace::USUAL_CONTEXT;

const GUIDANCE_BYTES: usize = 8000;

pub fn run(run: &mut Run, site: &Site, equipment: Equipment, request: &Request) -> Result<Work> {
    let Equipment {
        model,
        reviewer,
        sandbox,
    } = equipment;
    let base = workbench::tree_of(run, site, site.base)?;
    let origin = site.head.map_or_else(
        || Ok(base.clone()),
        |head| workbench::tree_of(run, site, head),
    )?;
    let (trees, mut plugins) = (
        Trees {
            base: &base,
            settings: &base,
            patch: None,
        },
        Plugins::find(run, &base)?,
    );
    let (bench, repository) = workbench::open(run, site, sandbox, &trees, &plugins)?;
    let signs = signs(&bench, &repository);
    // A recording cannot use what it was not made with.
    let errand = match model {
        Model::Live(_) => discover(run, &bench, &signs, &mut plugins)?,
        Model::Recorded(_) => BackgroundDiscovery::default(),
    };

    let mut guide = Guide::new(
        Index::open(&site.objects, &plugins.engine, &plugins.skills),
        &base,
    );
    let (issue, tokens, commit) = (
        &run.state.issue,
        run.settings.context_tokens,
        site.head.unwrap_or(site.base),
    );
    let topic = Topic {
        issue,
        commit,
        tree: &origin,
        manifests: &bench.manifests(),
        tokens,
    };
    // A resumed run has had its briefing.
    let briefing = run
        .state
        .dialogue
        .is_none()
        .then(|| brief(run, site, &mut guide, &topic, &plugins.skills));
    run.network.interrupt.check()?;
    guide
        .index
        .take_warnings()
        .iter()
        .for_each(|warning| run.warn(warning));

    plugins
        .skills
        .retain(|skill| skill.as_tool().is_none() || skill.adds_tools_to(&base));
    let installed = plugins
        .skills
        .iter()
        .filter(|skill| skill.scope != Scope::Discovered);
    for Skill { name, .. } in
        installed.filter(|skill| skill.as_tool().is_some() && skill.lacks_grant())
    {
        run.warn(&format!(
            "{name} has no grant, so its tools can only read. See `patchproof skills grant {name}`."
        ));
    }
    let (extensions, warnings) = Extensions::load(
        &plugins.engine,
        &plugins.skills,
        &base,
        &run.state.situation(),
    );
    warnings.iter().for_each(|warning| run.warn(warning));
    let library = Library::new(&plugins.skills);
    if let Some(briefing) = briefing {
        let (offer, round) = (
            library.offer().map(|skills| prompts::skills(&skills)),
            run.state.follow_up.as_ref(),
        );
        let optional = [
            offer.as_ref().map(|_| skill_tool()),
            round.map(|_| answer_tool()),
        ];
        let tools = working_tools()
            .into_iter()
            .chain(optional.into_iter().flatten())
            .chain(extensions.specs());
        let mut text = offer.unwrap_or_default()
            + &prompts::briefing(&briefing, &guidance(&bench, &repository, &signs), issue);
        if let Some(round) = round {
            text += &format!(
                "\n{}",
                prompts::follow_up(round, &base.diff_to(&origin, USUAL_CONTEXT)?)
            );
        }
        run.state.dialogue = Some(Dialogue::new(
            prompts::SYSTEM,
            tools.collect(),
            text,
            &model,
        ));
    } else {
        guide.instructions.forget();
        run.state
            .dialogue
            .iter_mut()
            .filter(|own| own.has_begun())
            .for_each(|own| own.mention(prompts::RESUMED));
    }

    let overrides = Overrides::new(&repository.test_paths, &repository.code_paths);
    let kit = ToolResources {
        guide,
        library,
        extensions,
    };
    let mut toolbox = Toolbox::new(
        bench,
        kit,
        request.allow_protected_paths,
        !run.state.plan_only,
    )?;
    let patched = run.patched(&origin)?;
    toolbox.adopt(&patched, &run.progress())?;
    // The file may be ahead of the checkpoint.
    run.keep_patch(&origin, &patched)?;
    Ok(Work {
        model,
        reviewer,
        toolbox,
        origin,
        overrides,
        instructed: 0,
        _errand: errand,
    })
}

fn brief(run: &Run, site: &Site, guide: &mut Guide, topic: &Topic, skills: &[Skill]) -> Briefing {
    let skills: Vec<_> = skills.iter().map(|skill| &skill.name).collect();
    let slot = run.slot(
        site,
        "context",
        Span::Lasting,
        &format!("{:?}", (topic.tokens, topic.manifests, skills)),
    );
    if let Some(briefing) = slot.as_ref().and_then(|slot| run.recall(slot)) {
        guide.instructions.forget();
        return briefing;
    }
    let briefing = guide.brief(topic);
    // One that was cut short is not for others.
    slot.iter()
        .filter(|_| !run.network.interrupt.is_raised())
        .for_each(|slot| run.remember(slot, &briefing));
    briefing
}

/// Adds trusted owners' skills for the project's languages and frameworks. The runners are chosen already.
fn discover(
    run: &Run,
    bench: &Testbed,
    signs: &str,
    plugins: &mut Plugins,
) -> Result<BackgroundDiscovery> {
    let Some(trust) = &run.settings.discovery else {
        return Ok(BackgroundDiscovery::default());
    };
    let topics: BTreeSet<String> = bench
        .runners()
        .flat_map(|chosen| chosen.skill.topics(signs))
        .collect();
    // The registry refuses a shorter word.
    let terms: Vec<String> = topics.into_iter().filter(|term| term.len() > 1).collect();
    let taken: Vec<String> = plugins
        .skills
        .iter()
        .map(|skill| skill.name.clone())
        .collect();
    let found = run.settings.discovery_servers(run.network)?.discover(
        &terms,
        trust,
        &taken,
        &plugins.engine,
    );
    found.warning.iter().for_each(|warning| run.warn(warning));
    for skill in &found.skills {
        run.emit(Event::Note {
            text: &format!("discovered the skill {}", skill.name),
        });
    }
    for source in &found.suggestions {
        run.emit(Event::Note {
            text: &format!("may help, if you trust it: patchproof skills add {source}"),
        });
    }
    plugins.skills.extend(found.skills);
    Ok(found.errand)
}

fn facts(repository: &RepositorySettings) -> String {
    repository
        .facts
        .iter()
        .map(|(key, value)| format!("{key}: {value}\n"))
        .collect()
}

/// The text in which a project names its frameworks.
fn signs(bench: &Testbed, repository: &RepositorySettings) -> String {
    let manifests = bench
        .manifests()
        .into_iter()
        .filter_map(|path| bench.base.read(path, 1 << 20));
    manifests
        .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        .collect::<String>()
        + &facts(repository)
}

/// Each skill's advice, once, and the facts in the repository's `skills.sh`.
fn guidance(bench: &Testbed, repository: &RepositorySettings, signs: &str) -> Vec<String> {
    let facts = facts(repository);
    let (mut parts, mut advised) = (Vec::new(), Vec::new());
    for chosen in bench.runners() {
        let command = chosen
            .wishes
            .test
            .as_ref()
            .map(|command| format!(", by the command `{command}`"))
            .unwrap_or_default();
        parts.push(format!(
            "{}/ is tested with {}{command}.",
            chosen.label(),
            chosen.skill.name
        ));
        if !advised.contains(&&chosen.skill.name) {
            advised.push(&chosen.skill.name);
            parts.push(text::start(&chosen.skill.guidance(signs), GUIDANCE_BYTES));
        }
    }
    parts.extend((!facts.is_empty()).then(|| {
        format!(
            "The project says of itself:\n{}",
            text::start(&visible_text(&facts), GUIDANCE_BYTES)
        )
    }));
    parts
}
