//! `patchproof skills`.

mod author;
mod grant;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::process::Process;
use super::result;
use super::terminal::{Terminal, Tone};
use crate::config::{Flags, Settings};
use crate::failure::FailureKind;
use crate::skills::{
    self, Catalogue, FolderRoot, Grants, InstallOutcome, InstalledSkills, Installer, Scope,
    SkillServers,
};
use crate::text::{self, pluralize};
use crate::workspace::Checkout;

#[derive(Args)]
pub struct Skills {
    #[command(subcommand)]
    action: Action,
    /// The project [default: the current repository]
    #[arg(long, value_name = "DIR", global = true)]
    path: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Action {
    /// List the project's skills, yours and the built-in ones
    List,
    /// Search the skills.sh registry. The words are sent there
    Search {
        #[arg(required = true)]
        words: Vec<String>,
        /// Only this GitHub user's or organisation's
        #[arg(long)]
        owner: Option<String>,
    },
    /// Install a skill, and pin it in the lock
    Add {
        /// owner/repo[/folder][#ref][@skill], a git URL, an archive's or a site's URL, or a path that starts with ./ or /
        source: String,
        /// Every skill that the source has
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        change: Change,
    },
    /// Install what the pinned skills' sources have now
    Update {
        /// [default: all]
        names: Vec<String>,
        #[command(flatten)]
        change: Change,
    },
    /// Show what a plugin asks for, and allow it that
    Grant {
        name: String,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
    /// Take a plugin's grants back
    Revoke { name: String },
    /// Delete skills, and their pins
    Remove {
        #[arg(required = true)]
        names: Vec<String>,
        /// From your own folder, not the project's
        #[arg(long, short)]
        global: bool,
    },
    /// Start a plugin: makes a Rust project in a new folder NAME
    New {
        name: String,
        /// What the plugin is
        #[arg(long, value_parser = ["runner", "context", "tool"], default_value = "runner")]
        kind: String,
    },
    /// Try a plugin in the real host, on the projects in its samples/ folder
    Check {
        /// A skill's folder, or a project that holds one
        #[arg(value_name = "DIR", default_value = ".")]
        folder: PathBuf,
        /// Allow it what skill.toml asks for, for this check only
        #[arg(long)]
        grant: bool,
    },
}

#[derive(Args)]
struct Change {
    /// In your own folder, not the project's
    #[arg(long, short)]
    global: bool,
    /// Replace a folder that was changed or installed in another way
    #[arg(long)]
    force: bool,
}

/// One skill of the result, for people and as JSON.
type Row = (String, Value);

pub fn run(
    arguments: Skills,
    json: bool,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    let mut settings = process.settings(Flags::default(), terminal)?;
    settings
        .warnings
        .iter()
        .for_each(|warning| terminal.say(Tone::Notice, &format!("warning: {warning}")));
    if matches!(arguments.action, Action::Add { .. } | Action::Update { .. }) {
        process.find_github_token(&mut settings, terminal);
    }
    let start = arguments
        .path
        .map_or(process.folder.clone(), |path| process.folder.join(path));
    let project = if start.is_dir() {
        Checkout::discover(&start)?.map(|checkout| checkout.root().to_owned())
    } else {
        None
    };
    let shelf = |global: bool| match (global, &project, &settings.places.user_skills) {
        (false, Some(root), _) => Ok(InstalledSkills::for_project(root)),
        (true, _, Some(folder)) => Ok(InstalledSkills::for_user(folder)),
        (true, ..) => {
            Err(FailureKind::Usage.error("HOME is not set", "Set HOME or PATCHPROOF_HOME."))
        }
        (false, ..) => Err(FailureKind::Usage.error(
            format!("{} is not in a git repository", start.display()),
            "Pass --path with a project, or --global for your own skills.",
        )),
    };
    let servers = settings.skill_servers(&process.network)?;
    let install = |change: Change,
                   work: &dyn Fn(&Installer) -> Result<Vec<InstallOutcome>>|
     -> Result<Vec<Row>> {
        let engine = settings.engine(&process.network)?;
        let installer = Installer {
            destination: &shelf(change.global)?,
            servers: &servers,
            engine: &engine,
            force: change.force,
        };
        Ok(work(&installer)?.iter().map(installed).collect())
    };

    let rows = match arguments.action {
        Action::New { name, kind } => vec![author::new(&name, &kind, &start)?],
        Action::Check { folder, grant } => {
            return author::check(
                &start.join(folder),
                grant,
                json,
                &settings,
                process,
                terminal,
            );
        }
        Action::List => list(
            project.as_deref(),
            &catalogue(project.as_deref(), &servers, &settings, terminal)?,
            &servers,
            &settings,
        )?,
        Action::Grant { name, yes } => {
            let skills = catalogue(project.as_deref(), &servers, &settings, terminal)?.skills;
            let unknown = || {
                FailureKind::Usage.error(
                    format!("there is no skill named {name}"),
                    "See `patchproof skills list`; `skills add` installs one.",
                )
            };
            let skill = skills
                .iter()
                .find(|skill| skill.name == name)
                .ok_or_else(unknown)?;
            let said = grant::grant(
                skill,
                &mut Grants::read(&settings.places.grants_file)?,
                yes,
                terminal,
                &process.network.interrupt,
            )?;
            vec![(
                said,
                json!({"name": name, "requests": skill.requested_permissions(), "granted": true}),
            )]
        }
        Action::Revoke { name } => {
            let skills = catalogue(project.as_deref(), &servers, &settings, terminal)?.skills;
            if !Grants::read(&settings.places.grants_file)?
                .revoke(&name, skills.iter().find(|skill| skill.name == name))?
            {
                return Err(FailureKind::Usage.error(
                    format!("you have granted nothing to {name}"),
                    "See `patchproof skills list`.",
                ));
            }
            vec![(
                format!("{name} has no grant now."),
                json!({"name": name, "granted": false}),
            )]
        }
        Action::Search { words, owner } => {
            let words = words.join(" ");
            if words.trim().chars().count() < 2 {
                return Err(FailureKind::Usage.error(
                    "the registry needs at least two characters",
                    "Search for a word.",
                ));
            }
            let found = skills::search_registry(&servers, &words, owner.as_deref())?;
            found
                .iter()
                .map(|row| {
                    (
                        format!(
                            "{}  ({})",
                            row.source,
                            pluralize(row.installs as usize, "install")
                        ),
                        json!(row),
                    )
                })
                .collect()
        }
        Action::Add {
            source,
            all,
            change,
        } => install(change, &|installer| {
            installer.add(&source, &process.folder, all)
        })?,
        Action::Update { names, change } => install(change, &|installer| installer.update(&names))?,
        Action::Remove { names, global } => {
            shelf(global)?.remove(&names)?;
            names
                .iter()
                .map(|name| (format!("Removed {name}."), json!({"name": name})))
                .collect()
        }
    };
    let (lines, skills): (Vec<String>, Vec<Value>) = rows.into_iter().unzip();
    match json {
        true => result::print_json(&json!({"skills": skills}), &terminal.redactor),
        false if lines.is_empty() => terminal.say(Tone::Plain, "No skills."),
        false => terminal.print(Tone::Plain, &lines.join("\n")),
    }
    Ok(ExitCode::SUCCESS)
}

fn installed(
    InstallOutcome {
        skill,
        pin,
        changed,
    }: &InstallOutcome,
) -> Row {
    let commit = pin
        .commit
        .as_ref()
        .map(|commit| format!(" at {commit:.10}"))
        .unwrap_or_default();
    let mut line = match changed {
        true => format!(
            "Installed {} ({}) from {}{commit}.",
            skill.name,
            skill.kinds().join(", "),
            pin.source
        ),
        false => format!("{} is up to date.", skill.name),
    };
    if *changed && !skill.requested_permissions().is_empty() {
        line += &format!(
            "\nUntil `patchproof skills grant {}`, it may not:{}",
            skill.name,
            grant::requests(skill)
        );
    }
    (
        line,
        json!({"name": skill.name, "kinds": skill.kinds(), "pin": pin, "changed": changed}),
    )
}

fn catalogue(
    project: Option<&Path>,
    servers: &SkillServers,
    settings: &Settings,
    terminal: &Terminal,
) -> Result<Catalogue> {
    let restored = project
        .map(|root| InstalledSkills::for_project(root).restored_skills(servers))
        .transpose()?
        .unwrap_or_default();
    let mut catalogue = Catalogue::load(
        project.map(|root| FolderRoot::Disk(root.into())),
        &restored,
        settings.places.user_skills.as_deref(),
    );
    skills::list_discovered_skills(servers)
        .into_iter()
        .for_each(|(name, (_, folder))| catalogue.add(&name, folder, Scope::Discovered));
    catalogue
        .problems()
        .for_each(|problem| terminal.say(Tone::Notice, &format!("warning: {problem}")));
    Grants::read(&settings.places.grants_file)?.apply(&mut catalogue.skills);
    Ok(catalogue)
}

fn list(
    project: Option<&Path>,
    catalogue: &Catalogue,
    servers: &SkillServers,
    settings: &Settings,
) -> Result<Vec<Row>> {
    let discovered = skills::list_discovered_skills(servers);
    let user = settings.places.user_skills.as_deref();
    let shelves = [
        (Scope::Project, project.map(InstalledSkills::for_project)),
        (Scope::User, user.map(InstalledSkills::for_user)),
    ];
    let locks = shelves.iter().filter_map(|(scope, shelf)| {
        shelf
            .as_ref()
            .map(|shelf| Ok((scope, shelf, shelf.read_lock()?)))
    });
    let locks = locks.collect::<Result<Vec<_>>>()?;

    let rows = catalogue.skills.iter().map(|skill| {
        let own = locks.iter().find(|(scope, ..)| **scope == skill.scope);
        let pin = own.and_then(|(.., lock)| lock.skills.get(&skill.name));
        let pin = pin.or(discovered.get(&skill.name).filter(|_| skill.scope == Scope::Discovered).map(|(pin, _)| pin));
        let modified = own.zip(pin).is_some_and(|((_, shelf, _), pin)| shelf.contains(&skill.name) && shelf.sha256(&skill.name).as_ref() != Some(&pin.sha256));
        let (kinds, mark) = (skill.kinds(), if modified { "[differs from its pin] " } else { "" });
        let line = format!("{:24} {:10} {:8} {mark}{}", skill.name, text::json_name(skill.scope).replace('_', "-"), kinds.join(","), text::truncate(&skill.description, 70));
        (line, json!({"name": skill.name, "description": skill.description, "scope": skill.scope, "kinds": kinds, "pin": pin, "modified": modified, "requests": skill.requested_permissions(), "granted": skill.granted}))
    });
    Ok(rows.collect())
}
