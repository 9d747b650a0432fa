//! The stage that sets the project up, opens the dialogue, and starts the tests on the base.

use std::collections::BTreeSet;

use anyhow::Result;

use super::preflight::ModelsAndSandbox;
use crate::agent::{self, AgentContext, prompts};
use crate::context::{Briefing, BriefingRequest, Index, ProjectContext};
use crate::model::Model;
use crate::prepare::{self, Plugins, PreparedTestbed, SetupTrees};
use crate::run::{Dialogue, Request, Run, RunRepository, Session};
use crate::skills::{self, BackgroundDiscovery, Scope};
use crate::testbed::Testbed;
use crate::tools::{
    PluginTools, SkillLibrary, ToolResources, Toolbox, answer_tool, meaning_tool, skill_tool,
    working_tools,
};
use crate::workspace::{DEFAULT_CONTEXT_LINES, Tree};

pub fn run(
    run: &mut Run,
    repository: &RunRepository,
    models_and_sandbox: ModelsAndSandbox,
    request: &Request,
) -> Result<AgentContext> {
    let ModelsAndSandbox {
        model,
        reviewer,
        sandbox,
    } = models_and_sandbox;
    let session = run.session();

    let base = prepare::tree_with_submodules(session, repository, repository.base)?;
    let parent_tree = match repository.head {
        Some(head) => prepare::tree_with_submodules(session, repository, head)?,
        None => base.clone(),
    };
    let mut plugins = Plugins::find(session, &base)?;
    let PreparedTestbed {
        testbed,
        repository_settings,
        overrides,
        max_cycles,
    } = prepare::set_up_testbed(
        session,
        repository,
        sandbox,
        &SetupTrees::only(&base),
        &plugins,
    )?;

    let framework_clues = agent::framework_clues(&testbed, &repository_settings);
    let discovery = match model {
        Model::Live(_) => discover_skills(session, &testbed, &framework_clues, &mut plugins)?,
        // A recording cannot use skills that it was not made with.
        Model::Recorded(_) => BackgroundDiscovery::default(),
    };

    let index = Index::open(&repository.objects, &plugins.engine, &plugins.skills);
    let mut project_context = ProjectContext::new(index, &base);
    if let Model::Live(_) = model {
        let allowance = agent::embedding_allowance(run);
        project_context.semantic_search =
            prepare::open_semantic_search(session, repository, allowance, None);
    }
    // A resumed run has had its briefing.
    let briefing = run.state.dialogue.is_none().then(|| {
        let briefing_request = BriefingRequest {
            issue: &run.state.issue,
            commit: repository.parent_commit(),
            tree: &parent_tree,
            manifests: &testbed.manifests(),
            max_tokens: run.settings.context_tokens,
            progress: &|line| session.note(line),
        };
        agent::project_briefing(
            run,
            repository,
            &mut project_context,
            &briefing_request,
            &plugins.skills,
        )
    });
    if let Some(usage) = project_context.take_embedding_usage() {
        agent::count_embeddings(run, usage);
        // Without this, a run that is stopped here would have that money again when it resumes.
        run.checkpoint();
    }
    run.session().check_interrupt()?;
    run.session().warn_all(project_context.take_warnings());

    let mut resources = load_tool_resources(run, &base, project_context, plugins);
    if let Some(briefing) = briefing {
        let guidance = agent::testing_guidance(&testbed, &repository_settings, &framework_clues);
        let mut text = opening_message(run, &resources.skill_library, &briefing, &guidance);
        if let Some(round) = &run.state.follow_up {
            let pull_request_diff = base.diff_to(&parent_tree, DEFAULT_CONTEXT_LINES)?;
            text += &format!("\n{}", prompts::follow_up(round, &pull_request_diff));
        }
        open_dialogue(run, &model, &resources, text);
    } else {
        resume_dialogue(run, &mut resources);
    }
    run.state.max_cycles = max_cycles;

    let needs_baseline = !run.state.plan_only;
    let mut toolbox = Toolbox::new(
        testbed,
        resources,
        request.allow_protected_paths,
        needs_baseline,
    )?;
    let patched_tree = run.patched_tree(&parent_tree)?;
    toolbox.adopt_patch(&patched_tree, &run.session().progress())?;
    toolbox.draft.left_out_files = run.state.left_out_files.iter().map(Into::into).collect();
    // If the run was killed, `patch.diff` may hold an edit that the checkpoint lacks.
    run.store_patch(&parent_tree, &patched_tree)?;

    Ok(AgentContext {
        model,
        reviewer,
        toolbox,
        parent_tree,
        overrides,
        seen_fresh_starts: 0,
        _discovery: discovery,
    })
}

/// Adds trusted owners' skills for the project's languages and frameworks to `plugins`.
///
/// The runners are chosen by now, so a discovered skill cannot change how the patch is judged.
fn discover_skills(
    session: Session,
    testbed: &Testbed,
    framework_clues: &str,
    plugins: &mut Plugins,
) -> Result<BackgroundDiscovery> {
    let Some(trust) = &session.settings.discovery else {
        return Ok(BackgroundDiscovery::default());
    };
    let topics: BTreeSet<String> = testbed
        .runners()
        .flat_map(|runner| runner.skill.topics(framework_clues))
        .collect();
    // The registry refuses a search for one letter.
    let terms: Vec<String> = topics.into_iter().filter(|term| term.len() > 1).collect();
    let taken_names: Vec<String> = plugins
        .skills
        .iter()
        .map(|skill| skill.name.clone())
        .collect();

    let servers = session.settings.discovery_servers(session.network)?;
    let discovered = skills::discover_skills(servers, &terms, trust, &taken_names, &plugins.engine);
    session.warn_all(discovered.warning);
    for skill in &discovered.skills {
        session.note(format!("discovered the skill {}", skill.name));
    }
    for source in &discovered.suggestions {
        session.note(format!(
            "may help, if you trust it: patchproof skills add {source}"
        ));
    }
    plugins.skills.extend(discovered.skills);
    Ok(discovered.background)
}

/// Loads the plugin tools that apply to this repository, and the skills that the model can read.
fn load_tool_resources(
    run: &Run,
    base: &Tree,
    project_context: ProjectContext,
    plugins: Plugins,
) -> ToolResources {
    let Plugins { engine, mut skills } = plugins;
    skills.retain(|skill| skill.as_tool().is_none() || skill.has_tools_for(base));

    for skill in &skills {
        let is_installed_tool = skill.scope != Scope::Discovered && skill.as_tool().is_some();
        if is_installed_tool && skill.lacks_grant() {
            let name = &skill.name;
            run.session().warn(format!(
                "{name} has no grant, so its tools can only read. \
                 See `patchproof skills grant {name}`."
            ));
        }
    }

    let situation = agent::situation(&run.state);
    let (plugin_tools, warnings) = PluginTools::load(&engine, &skills, base, &situation);
    run.session().warn_all(warnings);
    ToolResources {
        project: project_context,
        skill_library: SkillLibrary::new(&skills),
        plugin_tools,
    }
}

fn opening_message(
    run: &Run,
    library: &SkillLibrary,
    briefing: &Briefing,
    guidance: &[String],
) -> String {
    let skills = match library.overview() {
        Some(skill_list) => prompts::skills(&skill_list),
        None => String::new(),
    };
    skills + &prompts::briefing(briefing, guidance, &run.state.issue)
}

/// The tools are fixed here for the whole dialogue, as changing them would spoil prompt caches.
fn open_dialogue(run: &mut Run, model: &Model, resources: &ToolResources, opening_message: String) {
    let mut tools = working_tools();
    if resources.skill_library.overview().is_some() {
        tools.push(skill_tool());
    }
    if resources.project.semantic_search.is_some() {
        tools.push(meaning_tool());
    }
    if run.state.follow_up.is_some() {
        tools.push(answer_tool());
    }
    tools.extend(resources.plugin_tools.specs());
    run.state.dialogue = Some(Dialogue::new(
        prompts::SYSTEM,
        tools,
        opening_message,
        model.name(),
    ));
}

fn resume_dialogue(run: &mut Run, resources: &mut ToolResources) {
    // Which instruction files the model has seen was not stored, so they are shown again.
    resources.project.instructions.reset_to_root();
    if let Some(dialogue) = &mut run.state.dialogue
        && dialogue.has_begun()
    {
        dialogue.mention(prompts::RESUMED);
    }
}
