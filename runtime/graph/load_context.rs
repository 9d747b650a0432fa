//! Makes the private copy, sets the project up, and writes the model's briefing.

use anyhow::{Context, Result};

use super::dialogue::Dialogue;
use super::preflight::{Equipment, Site};
use super::session::{Run, Work};
use super::{Event, Request, prompts};
use crate::config::RepositorySettings;
use crate::evidence::{Bench, Overrides};
use crate::failure::Hint;
use crate::plugin::Engine;
use crate::tools::{Toolbox, working_tools};
use crate::workspace::{PrivateCopy, Tree};
use crate::{context, skills, text};

const GUIDANCE_BYTES: usize = 8000;

pub fn run(run: &mut Run, site: Site, equipment: Equipment, request: &Request) -> Result<Work> {
    let settings = run.settings;
    let base = base_tree(run, &site)?;
    let repository = RepositorySettings::read(&base)?;
    let own = settings.for_repository(&repository);
    run.state.cycles = own.cycles;

    let engine = Engine::new(&settings.places.cache.join("plugins"), settings.plugin_limits, run.network)?;
    let skills = skills::find(&base, settings.places.user_skills.as_deref())?;
    let runners = skills::choose_runners(&engine, &skills, &base, own.runner.as_deref())?;
    let mut guidance = Vec::new();
    for chosen in &runners {
        let project = if chosen.project.root.is_empty() { "." } else { &chosen.project.root };
        run.emit(Event::RunnerChosen { project, runner: &chosen.skill.name, reason: &chosen.project.reason });
        guidance.push(format!("In {project}/: {}", text::start(&chosen.skill.guidance, GUIDANCE_BYTES)));
    }

    let copy = PrivateCopy::open(&site.objects, site.checkout.as_ref(), site.base)?;
    let mut bench = Bench::new(copy, base, equipment.sandbox, settings.host.clone(), own.timeout);
    bench.set_up(runners, &run.progress())?;

    let mut dialogue = Dialogue::new(prompts::SYSTEM, working_tools());
    dialogue.brief(prompts::briefing(&context::summary(&bench.base, &bench.manifests()), &guidance, &run.state.issue));
    let overrides = Overrides::new(&repository.test_paths, &repository.code_paths);
    Ok(Work {
        site,
        model: equipment.model,
        toolbox: Toolbox::new(bench, request.allow_protected_paths)?,
        overrides,
        dialogue,
    })
}

fn base_tree(run: &Run, site: &Site) -> Result<Tree> {
    let base = site.objects.tree_of(site.base).context("cannot read the base commit");
    let mut base = base.hint("If your clone is partial or damaged, leave --path out or clone again.")?;
    let origin = site.upstream.as_ref().map(|upstream| &upstream.remote);
    base.lay_in_submodules(site.checkout.as_ref(), origin, run.network).iter().for_each(|warning| run.warn(warning));
    let pointers = base.lfs_pointers();
    if !pointers.is_empty() {
        let files = text::start(&pointers.join(", "), 300);
        run.warn(&format!("Git LFS content is not fetched, so tests that read these files may fail: {files}"));
    }
    Ok(base)
}
