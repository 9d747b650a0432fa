//! The place where tests run: the private copy, the sandbox and each project's runner.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::suite::{Counts, Suite};
use crate::plugin::contract::{Places, Script, Setup};
use crate::sandbox::{Access, Finished, Job, Sandbox};
use crate::skills::{Chosen, Grant, Host};
use crate::workspace::{Files, PrivateCopy, Scratch, Tree, empty_folder};

const SCRIPT_OUTPUT_BYTES: usize = 512 << 10;

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Progress {
    SettingUp {
        project: String,
    },
    /// `tree` is base, before, after or old tests; `scope` says which tests.
    Tested {
        project: String,
        tree: &'static str,
        scope: String,
        counts: Counts,
        seconds: f64,
    },
}

pub(super) struct Project {
    pub chosen: Chosen,
    pub environment: PathBuf,
    pub setup: Setup,
    /// The base's results, which do not change during a run.
    pub baseline: Option<Suite>,
}

pub struct Bench {
    pub copy: PrivateCopy,
    pub base: Tree,
    pub(super) sandbox: Sandbox,
    pub(super) host: Host,
    pub(super) projects: Vec<Project>,
    /// For one command.
    pub(super) timeout: Duration,
}

/// Where one command runs and what it may reach.
pub(super) struct Stage<'a> {
    pub scratch: &'a Scratch,
    pub grant: Grant,
    pub writable: Vec<PathBuf>,
    pub timeout: Duration,
}

impl Project {
    /// How results name this project.
    pub fn label(&self) -> String {
        let root = &self.chosen.project.root;
        if root.is_empty() { ".".into() } else { root.clone() }
    }

    /// The skill's toolchain, with what set-up installed.
    pub fn grant(&self, host: &Host) -> Grant {
        let mut grant = self.chosen.skill.grant(host);
        grant.readable.push(self.environment.clone());
        grant.path.splice(..0, self.setup.path.iter().map(PathBuf::from));
        grant.variables.extend(self.setup.variables.iter().cloned());
        grant
    }
}

pub(super) fn places(copy: &PrivateCopy, environment: &Path, cache: &Path, exchange: &Path) -> Places {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    Places {
        tree: text(copy.files().root()),
        environment: text(environment),
        cache: text(cache),
        exchange: text(exchange),
    }
}

impl Bench {
    /// Runs one of the model's shell lines in the repository's root, with every project's toolchain.
    pub fn shell(&self, line: &str, scratch: &Scratch, output_limit: usize) -> Result<Finished> {
        let mut all = Grant::default();
        for grant in self.projects.iter().rev().map(|project| project.grant(&self.host)) {
            all.readable.extend(grant.readable);
            all.path.splice(..0, grant.path);
            all.variables.extend(grant.variables);
        }
        let shell = if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" };
        let stage = Stage { scratch, grant: all, writable: Vec::new(), timeout: self.timeout };
        self.sandbox.run(&Job { output_limit, ..self.job(&stage, "", [shell, "-c", line].map(String::from).into()) })
    }

    /// Runs `script` in the project's folder. Gives the last command's end and all of the output.
    pub(super) fn run_script(&self, project: &Project, call: &str, script: &Script, stage: &Stage) -> Result<Finished> {
        empty_folder(&stage.scratch.exchange())?;
        let exchange = Files::open(&stage.scratch.exchange())?;
        for helper in &script.helpers {
            if Path::new(&helper.name).file_name().is_none_or(|name| *name != *helper.name) {
                return Err(project.chosen.runner.fault(call, &format!("{:?} is not a plain file name", helper.name)));
            }
            exchange.write(Path::new(&helper.name), helper.contents.as_bytes())?;
        }
        let mut all = Finished { status: Some(0), output: String::new() };
        for command in &script.commands {
            let finished = self.sandbox.run(&self.job(stage, &project.chosen.project.root, command.clone()))?;
            all = Finished { status: finished.status, output: all.output + &finished.output };
            if all.status != Some(0) {
                break;
            }
        }
        Ok(all)
    }

    fn job(&self, stage: &Stage, folder: &str, command: Vec<String>) -> Job {
        let (grant, tree) = (&stage.grant, self.copy.files().root());
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mut path: Vec<String> = Vec::new();
        for folder in grant.path.iter().map(|folder| text(folder)) {
            if !path.contains(&folder) {
                path.push(folder);
            }
        }
        // Under Landlock, /etc/gitconfig is there but cannot be read, and git would stop at that.
        let defaults = [("LANG", "C.UTF-8"), ("GIT_CONFIG_NOSYSTEM", "1")];
        let mut variables = BTreeMap::from(defaults.map(|(name, value)| (name.to_owned(), value.to_owned())));
        variables.extend(grant.variables.clone());
        variables.extend([
            ("PATH".into(), path.join(":")),
            ("HOME".into(), text(&stage.scratch.home())),
            ("TMPDIR".into(), text(&stage.scratch.temporary())),
            ("XDG_CACHE_HOME".into(), text(&stage.scratch.cache())),
        ]);
        let writable = [&stage.writable[..], &stage.scratch.folders(), &[tree.to_owned()]].concat();
        let access = Access { readable: grant.readable.clone(), writable, network: grant.network };
        Job {
            command,
            folder: tree.join(folder),
            variables,
            access,
            timeout: stage.timeout,
            output_limit: SCRIPT_OUTPUT_BYTES,
        }
    }
}
