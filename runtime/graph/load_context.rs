//! Sets the project up, writes the model's briefing, and starts the baseline.

use anyhow::Result;

use super::dialogue::Dialogue;
use super::preflight::{Equipment, Site};
use super::session::{Run, Work};
use super::workbench::{self, Plugins, Trees};
use super::{Request, prompts};
use crate::config::RepositorySettings;
use crate::context::{Guide, Index, Topic};
use crate::evidence::{Bench, Overrides};
use crate::github::visible_text;
use crate::text;
use crate::tools::{Library, Toolbox, skill_tool, working_tools};

const GUIDANCE_BYTES: usize = 8000;

pub fn run(run: &mut Run, site: Site, equipment: Equipment, request: &Request) -> Result<Work> {
    let base = workbench::tree_of(run, &site, site.base)?;
    let (trees, plugins) = (Trees { base: &base, settings: &base, patch: None }, Plugins::find(run, &base)?);
    let (bench, repository) = workbench::open(run, &site, equipment.sandbox, &trees, &plugins)?;

    let mut guide = Guide::new(Index::open(&site.objects, &plugins.engine, &plugins.skills), &base);
    let (issue, tokens) = (&run.state.issue, run.settings.context_tokens);
    let briefing = guide.brief(&Topic { issue, commit: site.base, tree: &base, manifests: &bench.manifests(), tokens });
    run.network.interrupt.check()?;
    guide.index.take_warnings().iter().for_each(|warning| run.warn(warning));

    let library = Library::new(&plugins.skills);
    let offer = library.offer().map(|skills| prompts::skills(&skills));
    let tools = working_tools().into_iter().chain(offer.as_ref().map(|_| skill_tool())).collect();
    let mut dialogue = Dialogue::new(prompts::SYSTEM, tools);
    dialogue.brief(offer.unwrap_or_default() + &prompts::briefing(&briefing, &guidance(&bench, &repository), issue));
    let overrides = Overrides::new(&repository.test_paths, &repository.code_paths);
    let toolbox = Toolbox::new(bench, guide, library, request.allow_protected_paths, !run.state.plan_only)?;
    Ok(Work { site, model: equipment.model, toolbox, overrides, dialogue })
}

/// Each skill's advice, once, and the facts in the repository's `skills.sh`.
fn guidance(bench: &Bench, repository: &RepositorySettings) -> Vec<String> {
    let facts: String = repository.facts.iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
    let manifests = bench.manifests().into_iter().filter_map(|path| bench.base.read(path, 1 << 20));
    let signs = manifests.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect::<String>() + &facts;

    let (mut parts, mut advised) = (Vec::new(), Vec::new());
    for chosen in bench.runners() {
        let command =
            chosen.wishes.test.as_ref().map(|command| format!(", by the command `{command}`")).unwrap_or_default();
        parts.push(format!("{}/ is tested with {}{command}.", chosen.label(), chosen.skill.name));
        if !advised.contains(&&chosen.skill.name) {
            advised.push(&chosen.skill.name);
            parts.push(text::start(&chosen.skill.guidance(&signs), GUIDANCE_BYTES));
        }
    }
    parts.extend(
        (!facts.is_empty())
            .then(|| format!("The project says of itself:\n{}", text::start(&visible_text(&facts), GUIDANCE_BYTES))),
    );
    parts
}
