//! The place where tests run: the private copy, the sandbox and each project's runner.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::project::Project;
use super::suite::Counts;
use crate::plugin::contract::{Places, Script};
use crate::sandbox::{Access, Finished, Job, SYSTEM_PATH, Sandbox};
use crate::skills::{Grant, Host, Service, Skill};
use crate::workspace::{Files, PrivateCopy, Scratch, Tree, empty_folder};

const SCRIPT_OUTPUT_BYTES: usize = 512 << 10;
const BYTES_BETWEEN_RESULTS: usize = 16 << 10;

#[derive(Debug, Clone, Serialize, serde::Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Progress {
    SettingUp {
        project: String,
        as_of: Option<String>,
    },
    Warning {
        text: String,
    },
    /// `tree` is base, before, after or old tests; `scope` says which tests.
    Tested {
        project: String,
        tree: std::borrow::Cow<'static, str>,
        scope: String,
        counts: Counts,
        seconds: f64,
    },
}

pub struct Options {
    pub host: Host,
    /// For one command.
    pub timeout: Duration,
    /// The day of the base commit, as in 2024-01-31.
    pub base_day: String,
    /// The user's own environment, in place of set-up.
    pub environment: Option<PathBuf>,
    /// Whether set-up may run again, with the network, on a patch's manifests.
    pub allow_new_deps: bool,
}

pub struct Testbed {
    pub copy: PrivateCopy,
    pub base: Tree,
    pub sandbox: Sandbox,
    pub(super) options: Options,
    pub(super) projects: Vec<Project>,
    /// The tree that set-up ran on: the base, unless new dependencies were allowed.
    pub(super) installed_from: Tree,
    /// Identifies what is installed.
    pub(super) setup_key: String,
    /// Whether to pass over the base's results from earlier runs.
    pub(super) fresh: bool,
}

/// Where one command runs and what it may reach.
pub(super) struct Stage<'a> {
    pub scratch: &'a Scratch,
    pub grant: Grant,
    pub writable: Vec<PathBuf>,
    pub services: Vec<Service>,
    pub timeout: Duration,
    pub result_lines: Option<regex::bytes::Regex>,
}

/// `grant`'s variables, with the few that every command gets.
pub fn environment(grant: &Grant, scratch: &Scratch) -> BTreeMap<String, String> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let mut path: Vec<String> = Vec::new();
    for folder in grant.path.iter().map(|folder| text(folder)) {
        if !path.contains(&folder) {
            path.push(folder);
        }
    }
    // Under Landlock, /etc/gitconfig is there but cannot be read, and git would stop at that.
    let defaults = [("LANG", "C.UTF-8"), ("GIT_CONFIG_NOSYSTEM", "1")];
    let mut variables =
        BTreeMap::from(defaults.map(|(name, value)| (name.to_owned(), value.to_owned())));
    variables.extend(grant.variables.clone());
    variables.extend([
        ("PATH".into(), path.join(":")),
        ("HOME".into(), text(&scratch.home())),
        ("TMPDIR".into(), text(&scratch.temporary())),
        ("XDG_CACHE_HOME".into(), text(&scratch.cache())),
    ]);
    variables
}

impl Testbed {
    pub fn new(copy: PrivateCopy, base: Tree, sandbox: Sandbox, options: Options) -> Self {
        Self {
            copy,
            installed_from: base.clone(),
            base,
            sandbox,
            options,
            projects: Vec::new(),
            setup_key: String::new(),
            fresh: false,
        }
    }

    pub(super) fn places(&self, project: &Project, scratch: &Scratch) -> Places {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        Places {
            tree: text(self.copy.files().root()),
            environment: text(&project.environment),
            downloads: text(&self.downloads(scratch)),
            build: text(&self.copy.build().join(&project.number)),
            exchange: text(&scratch.exchange()),
        }
    }

    /// A set-up that runs a patch's code must not write what later runs download from.
    pub(super) fn downloads(&self, scratch: &Scratch) -> PathBuf {
        if self.installed_from.id() == self.base.id() {
            self.copy.downloads()
        } else {
            scratch.cache()
        }
    }

    /// For commands without the network, with the toolchains of all of `projects`.
    pub(super) fn stage<'a>(&self, projects: &[&Project], scratch: &'a Scratch) -> Stage<'a> {
        let mut all = Grant::default();
        for project in projects.iter().rev() {
            let grant = project.grant(
                project
                    .chosen
                    .skill
                    .grant(&self.options.host, &self.sandbox),
            );
            all.readable.extend(grant.readable);
            all.path.splice(..0, grant.path);
            all.variables.extend(
                grant
                    .variables
                    .into_iter()
                    .chain(project.setup.offline_variables.clone()),
            );
        }
        let mut services: Vec<Service> = projects
            .iter()
            .flat_map(|project| project.chosen.wishes.services.clone())
            .collect();
        services.dedup_by(|one, other| one.start == other.start);
        Stage {
            scratch,
            grant: all,
            writable: Vec::new(),
            services,
            timeout: self.options.timeout,
            result_lines: None,
        }
    }

    /// For one command.
    pub fn timeout(&self) -> Duration {
        self.options.timeout
    }

    /// Runs a command of the model's, or of `plugin`, in the repository's root.
    pub fn command(
        &self,
        command: Vec<String>,
        plugin: Option<&Skill>,
        scratch: &Scratch,
        output_limit: usize,
    ) -> Result<Finished> {
        let mut stage = self.stage(&self.projects.iter().collect::<Vec<_>>(), scratch);
        if let Some(grant) = plugin.map(|skill| skill.grant(&self.options.host, &self.sandbox)) {
            stage.grant.readable.extend(grant.readable);
            let path = &mut stage.grant.path;
            let system = path
                .iter()
                .position(|folder| folder == Path::new(SYSTEM_PATH[0]))
                .unwrap_or(path.len());
            path.splice(system..system, grant.path);
            stage.grant.variables.extend(grant.variables);
        }
        self.sandbox.run(&Job {
            output_limit,
            ..self.job(&stage, "", command)
        })
    }

    /// Runs `script` in the project's folder. Gives the last command's end and all of the output.
    pub(super) fn run_script(
        &self,
        project: &Project,
        call: &str,
        script: &Script,
        stage: &Stage,
    ) -> Result<Finished> {
        empty_folder(&stage.scratch.exchange())?;
        let exchange = Files::open(&stage.scratch.exchange())?;
        for helper in &script.helpers {
            if Path::new(&helper.name)
                .file_name()
                .is_none_or(|name| *name != *helper.name)
            {
                return Err(project
                    .chosen
                    .runner
                    .fault(call, &format!("{:?} is not a plain file name", helper.name)));
            }
            exchange.write(Path::new(&helper.name), helper.contents.as_bytes())?;
        }
        let mut all = Finished {
            status: Some(0),
            output: String::new(),
            last_result_line: None,
        };
        for command in &script.commands {
            let finished = self.sandbox.run(&self.job(
                stage,
                &project.chosen.project.root,
                command.clone(),
            ))?;
            all = Finished {
                output: all.output + &finished.output,
                ..finished
            };
            if all.status != Some(0) {
                break;
            }
        }
        Ok(all)
    }

    fn job(&self, stage: &Stage, folder: &str, command: Vec<String>) -> Job {
        let (grant, tree) = (&stage.grant, self.copy.files().root());
        let writable = [
            &stage.writable[..],
            &stage.scratch.folders(),
            &[tree.into(), self.copy.build().into()],
        ]
        .concat();
        let readable = grant
            .readable
            .iter()
            .filter(|path| !writable.contains(path) && path.exists())
            .cloned()
            .collect();
        Job {
            command: stage.services.iter().rev().fold(command, with_service),
            folder: tree.join(folder),
            variables: environment(grant, stage.scratch),
            access: Access {
                readable,
                writable,
                network: grant.network,
            },
            timeout: stage.timeout,
            output_limit: if stage.result_lines.is_some() {
                BYTES_BETWEEN_RESULTS
            } else {
                SCRIPT_OUTPUT_BYTES
            },
            result_lines: stage.result_lines.clone(),
        }
    }
}

/// Each command has a network of its own, so the service must start inside it.
fn with_service(command: Vec<String>, service: &Service) -> Vec<String> {
    const START: &str = r#"log=$(mktemp); sh -c "$1" >"$log" 2>&1 & tries=0
        until sh -c "$2" >/dev/null 2>&1; do
            tries=$((tries + 1)); sleep 0.1
            [ $tries -lt 600 ] || { echo "This service did not become ready: $1"; tail -n 20 "$log"; exit 127; }
        done; shift 2; exec "$@""#;
    ["sh", "-c", START, "sh", &service.start, &service.ready]
        .map(String::from)
        .into_iter()
        .chain(command)
        .collect()
}
