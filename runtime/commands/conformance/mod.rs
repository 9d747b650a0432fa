//! The conformance kit: tries an author's plugin in the real host, on the author's sample projects.

mod extractor;
mod runner;
mod tool;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::failure::{Failure, FailureKind};
use crate::plugin::Engine;
use crate::prepare;
use crate::run::{RunRepository, Session};
use crate::sandbox::Sandbox;
use crate::skills::{ProjectRunner, Skill};
use crate::testbed::{self, Testbed};
use crate::workspace::{self, Checkout, Tree, copy_folder, make_empty_folder};
use crate::{digest, store};

#[derive(Serialize)]
pub struct Check {
    pub sample: Option<String>,
    pub name: &'static str,
    #[serde(rename = "status", serialize_with = "as_status")]
    pub passed: bool,
    pub detail: String,
    pub hint: Option<String>,
}

fn as_status<S: serde::Serializer>(passed: &bool, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(if *passed { "passed" } else { "failed" })
}

struct Checks<'a> {
    session: Session<'a>,
    engine: Engine,
    skill: &'a Skill,
    sample: Option<String>,
    done: Vec<Check>,
}

/// A sample's `project/`, as a repository of one commit.
struct Sample {
    folder: PathBuf,
    repository: RunRepository,
    tree: Tree,
    _lock: std::fs::File,
}

/// Each folder in `samples` is one sample.
pub fn check_skill(session: Session, skill: &Skill, samples: &Path) -> Result<Vec<Check>> {
    session.warn_about_settings();
    let mut checks = Checks {
        session,
        engine: session.settings.engine(session.network)?,
        skill,
        sample: None,
        done: Vec::new(),
    };
    checks.expect(
        "SKILL.md",
        "The Agent Skills specification asks for that.",
        |_| skill.check_document(),
    );
    if skill.is_prose()
        || !checks.expect("loads", "", |own| {
            skill
                .check_component(&own.engine)
                .map(|()| skill.kinds().join(", "))
        })
    {
        return Ok(checks.done);
    }
    checks.expect(
        "imports",
        "Make [tool] in skill.toml say what the component uses, or stop importing it.",
        Checks::imports,
    );

    let mut folders: Vec<_> = samples
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    folders.retain(|folder| folder.is_dir());
    folders.sort();
    let layout = "Put a small project in samples/NAME/project/; docs/plugins.md describes samples.";
    if folders.is_empty() {
        checks.expect("samples", layout, |_| {
            anyhow::bail!("there is none in {}", samples.display())
        });
    }
    for folder in folders {
        checks.sample = folder
            .file_name()
            .map(|name| name.to_string_lossy().into_owned());
        match Sample::open(session, folder) {
            Ok(sample) => checks.try_sample(&sample),
            Err(error) => drop(checks.expect("project", layout, |_| Err(error))),
        }
        session.check_interrupt()?;
    }
    Ok(checks.done)
}

impl Checks<'_> {
    /// Records one check, and gives whether it passed. `advice` explains a failure.
    fn expect(
        &mut self,
        name: &'static str,
        advice: &str,
        check: impl FnOnce(&Self) -> Result<String>,
    ) -> bool {
        let (passed, detail, hint) = match check(self).map_err(|error| Failure::from_error(&error))
        {
            Ok(detail) => (true, detail, None),
            Err(failure) => (
                false,
                failure.message,
                if advice.is_empty() {
                    failure.hint
                } else {
                    Some(advice.into())
                },
            ),
        };
        self.done.push(Check {
            sample: self.sample.clone(),
            name,
            passed,
            detail,
            hint,
        });
        passed
    }

    fn imports(&self) -> Result<String> {
        let imports = self.engine.imported_interfaces(&self.skill.component)?;
        let wishes = self
            .skill
            .as_tool()
            .map_or([false; 3], |tool| [true, tool.edit, tool.process]);
        for (interface, wished) in ["run", "edit", "process"].into_iter().zip(wishes) {
            let imported = imports.iter().any(|name| name == interface);
            ensure!(
                wished || !imported,
                "it imports `{interface}`, which skill.toml does not ask for"
            );
            ensure!(
                imported || !wished || interface == "run",
                "skill.toml asks for `{interface}`, which it does not import"
            );
        }
        Ok(if imports.is_empty() {
            "nothing".into()
        } else {
            imports.join(", ")
        })
    }

    fn try_sample(&mut self, sample: &Sample) {
        for kind in self.skill.kinds() {
            match kind {
                "runner" => self.try_runner(sample),
                "context" => self.try_extractor(sample),
                _ => self.try_tool(sample),
            }
        }
    }

    fn bench(&self, sample: &Sample, runners: Vec<ProjectRunner>) -> Result<Testbed> {
        let (sandbox, _) = Sandbox::probe(
            &self.session.settings.sandbox,
            &self.session.network.interrupt,
        )?;
        let timeout = self
            .session
            .settings
            .for_repository(&mut Default::default())
            .timeout;
        let mut bench = prepare::new_testbed(
            self.session,
            &sample.repository,
            sandbox,
            &sample.tree,
            timeout,
        )?;
        testbed::set_up(&mut bench, runners, None, &|_| {})?;
        Ok(bench)
    }
}

impl Sample {
    /// A sample keeps its place in the cache, so that set-up need not run for every check.
    fn open(session: Session, folder: PathBuf) -> Result<Self> {
        let key = digest::sha256_hex([folder.as_os_str().as_encoded_bytes()]);
        let place = store::create_private_folder(
            &session
                .settings
                .places
                .cache
                .join("samples")
                .join(&key[..16]),
        )?;
        let (_lock, copy, project) = (
            store::lock_file(&place.join("lock"))?,
            place.join("sample"),
            folder.join("project"),
        );
        make_empty_folder(&copy)?;
        copy_folder(&project, &copy)
            .with_context(|| format!("cannot read {}", project.display()))?;
        Checkout::init_and_commit(&copy)?;
        let checkout = Checkout::discover(&copy)?
            .ok_or_else(|| FailureKind::External.error("the copy is gone", "Try again."))?;
        let repository = prepare::open_checkout(session, checkout, None)?;
        Ok(Self {
            tree: Tree::of_commit(&repository.objects, repository.base)?,
            folder,
            repository,
            _lock,
        })
    }

    /// The tree with the files in `fix/` laid over it, if there is that folder.
    fn fixed(&self) -> Result<Option<Tree>> {
        let (fix, Some(checkout)) = (self.folder.join("fix"), &self.repository.checkout) else {
            return Ok(None);
        };
        if !fix.is_dir() {
            return Ok(None);
        }
        copy_folder(&fix, checkout.root())
            .with_context(|| format!("cannot read {}", fix.display()))?;
        workspace::read_working_tree(checkout, &self.tree).map(Some)
    }
}
