//! Makes the private copy and sets its projects up, for any command that runs tests.

use std::time::Duration;

use anyhow::{Context, Result};

use super::Event;
use super::preflight::Site;
use super::session::Run;
use crate::config::RepositorySettings;
use crate::failure::Hint;
use crate::plugin::Engine;
use crate::sandbox::Sandbox;
use crate::skills::{Catalogue, Grants, Root, Skill};
use crate::testbed::{Options, Testbed};
use crate::workspace::{Oid, PrivateCopy, Tree};
use crate::{skills, text};

pub struct Trees<'a> {
    pub base: &'a Tree,
    /// Holds the repository's settings.
    pub settings: &'a Tree,
    /// Where it is known already, only the projects that it affects are set up.
    pub patch: Option<&'a Tree>,
}

/// The repository's skills, the user's and ours, and what runs them.
pub struct Plugins {
    pub engine: Engine,
    pub skills: Vec<Skill>,
}

impl Plugins {
    pub fn find(run: &Run, tree: &Tree) -> Result<Self> {
        let (places, engine) = (&run.settings.places, run.settings.engine(run.network)?);
        let restored = run
            .settings
            .skill_servers(run.network)?
            .restore(tree, &RepositorySettings::read(tree)?.skills)?;
        let mut catalogue = Catalogue::find(
            Some(Root::Git(tree.clone())),
            &restored,
            places.user_skills.as_deref(),
        );
        catalogue.check(tree)?;
        Grants::read(&places.grants_file)?.apply(&mut catalogue.skills);
        catalogue.problems().for_each(|problem| run.warn(problem));
        Ok(Self {
            engine,
            skills: catalogue.skills,
        })
    }
}

pub fn open(
    run: &mut Run,
    site: &Site,
    sandbox: Sandbox,
    trees: &Trees,
    plugins: &Plugins,
) -> Result<(Testbed, RepositorySettings)> {
    let mut repository = RepositorySettings::read(trees.settings)?;
    let own = run.settings.for_repository(&mut repository);
    run.state.cycles = own.cycles;
    repository
        .warnings
        .iter()
        .for_each(|warning| run.warn(warning));

    let choose =
        |tree| skills::choose_runners(&plugins.engine, &plugins.skills, tree, &repository.wishes);
    // The user's own working tree may bring a project's first tests.
    let runners = match choose(trees.base) {
        Err(error) if trees.settings.id() != trees.base.id() => {
            choose(trees.settings).map_err(|_| error)
        }
        chosen => chosen,
    }?;
    for chosen in &runners {
        run.emit(Event::RunnerChosen {
            project: &chosen.label(),
            runner: &chosen.runner.name,
            reason: &chosen.project.reason,
        });
        if chosen.skill.lacks_grant() {
            let name = &chosen.skill.name;
            run.warn(&format!("{name} has no grant, so it works offline with the system's programs. See `patchproof skills grant {name}`."));
        }
    }

    let mut bench = bench(run, site, sandbox, trees.base, own.timeout)?;
    bench.set_up(runners, trees.patch, &run.progress())?;
    Ok((bench, repository))
}

/// One that is not set up yet.
pub fn bench(
    run: &Run,
    site: &Site,
    sandbox: Sandbox,
    base: &Tree,
    timeout: Duration,
) -> Result<Testbed> {
    let options = Options {
        host: run.settings.host.clone(),
        timeout,
        base_day: site.objects.day_of(site.base)?,
        environment: run.settings.environment_for(&site.name())?,
        allow_new_deps: run.settings.flags.allow_new_deps,
    };
    let copy = PrivateCopy::open(&site.objects, site.checkout.as_ref(), site.base)?;
    Ok(Testbed::new(copy, base.clone(), sandbox, options))
}

/// A commit's own files.
pub fn commit_tree(site: &Site, commit: Oid) -> Result<Tree> {
    let tree = site
        .objects
        .tree_of(commit)
        .context("cannot read the commit");
    tree.hint("If your clone is partial or damaged, leave --path out or clone again.")
}

/// A commit's files, with its submodules'.
pub fn tree_of(run: &Run, site: &Site, commit: Oid) -> Result<Tree> {
    let mut tree = commit_tree(site, commit)?;
    let origin = site
        .upstream
        .as_ref()
        .map(|upstream| upstream.remote())
        .transpose()?;
    tree.lay_in_submodules(site.checkout.as_ref(), origin.as_ref(), run.network)
        .iter()
        .for_each(|warning| run.warn(warning));
    if let [first, others @ ..] = &tree.leave_out_missing()?[..] {
        let others = if others.is_empty() {
            String::new()
        } else {
            format!(" and {} more", others.len())
        };
        run.warn(&format!(
            "Your clone lacks the contents of {}{others}, so this run does without.",
            first.display()
        ));
    }
    let pointers = tree.lfs_pointers();
    if !pointers.is_empty() {
        let files = text::start(&pointers.join(", "), 300);
        run.warn(&format!(
            "Git LFS content is not fetched, so tests that read these files may fail: {files}"
        ));
    }
    Ok(tree)
}
