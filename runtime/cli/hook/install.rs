//! `patchproof hook install`: adds the stop hook to an agent's settings, and keeps all else in them.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::agent::Agent;
use crate::cli::process::Process;
use crate::cli::terminal::{Terminal, Tone};
use crate::failure::{FailureKind, Hint};
use crate::input;
use crate::prepare::LocalClone;
use crate::run::Location;
use crate::store::write_atomically;

/// `flags` are added to the hook's command.
pub(super) fn run(
    agent: Agent,
    flags: &[&str],
    location: &Location,
    process: &Process,
    terminal: &Terminal,
) -> Result<()> {
    let checkout = LocalClone::find(location)?.require(location)?;
    let path = checkout.root().join(agent.settings_file());
    let unusable = |problem: String| {
        FailureKind::Usage.error(
            format!("cannot use {}: {problem}", path.display()),
            "The file is unchanged. Mend it, or add the hook by hand as docs/agents.md shows.",
        )
    };

    let mut settings = read_settings(&path).map_err(unusable)?;
    let is_added = add_hook(&mut settings, agent, flags).map_err(unusable)?;
    if is_added {
        write_settings(&path, &settings)
            .with_context(|| format!("cannot write {}", path.display()))
            .hint("Make the file and its folder writable.")?;
    }

    if process.find_program("patchproof").is_none() {
        terminal.warn("patchproof is not on your PATH, so the agent will not find it.");
    }
    if terminal.options.json {
        let status = if is_added { "installed" } else { "unchanged" };
        terminal.print_json(&json!({"status": status, "path": path}));
    } else if is_added {
        terminal.print(
            Tone::Good,
            &format!("Added the stop hook to {}.", path.display()),
        );
        if agent == Agent::Codex {
            terminal.print(
                Tone::Plain,
                "Codex runs it once you have trusted it in /hooks.",
            );
        }
    } else {
        terminal.print(
            Tone::Plain,
            &format!(
                "{} has the stop hook already. To change its flags, edit it there.",
                path.display()
            ),
        );
    }
    Ok(())
}

/// A missing or blank file counts as an empty object.
fn read_settings(path: &Path) -> Result<Value, String> {
    if !path.exists() {
        return Ok(json!({}));
    }
    let text = input::read_text(path)?;
    if text.trim().is_empty() {
        return Ok(json!({}));
    }
    serde_json::from_str(&text).map_err(|error| format!("it is not plain JSON: {error}"))
}

/// Returns false if the hook is there already, perhaps with flags or a path of the user's.
fn add_hook(settings: &mut Value, agent: Agent, flags: &[&str]) -> Result<bool, String> {
    let settings = settings.as_object_mut().ok_or("it is no JSON object")?;
    if agent == Agent::Cursor {
        settings.entry("version").or_insert(json!(1));
    }
    let events = settings.entry("hooks").or_insert(json!({}));
    let events = events.as_object_mut().ok_or("`hooks` is no object")?;
    let key = agent.event_key();
    let entries = events.entry(key).or_insert(json!([]));
    let entries = entries
        .as_array_mut()
        .ok_or(format!("`hooks.{key}` is no list"))?;

    if entries.iter().any(runs_our_hook) {
        return Ok(false);
    }
    entries.push(agent.hook_entry(flags));
    Ok(true)
}

fn runs_our_hook(entry: &Value) -> bool {
    let command = entry["command"].as_str().unwrap_or_default();
    let mut nested_hooks = entry["hooks"].as_array().into_iter().flatten();
    (command.contains("patchproof") && command.contains("hook stop"))
        || nested_hooks.any(runs_our_hook)
}

/// An existing file keeps its permissions, and a link stays a link.
fn write_settings(path: &Path, settings: &Value) -> Result<()> {
    let text = serde_json::to_string_pretty(settings)? + "\n";
    let Ok(real_path) = path.canonicalize() else {
        fs::create_dir_all(path.parent().context("no folder")?)?;
        return Ok(fs::write(path, text)?);
    };
    let permissions = real_path.metadata()?.permissions();
    write_atomically(&real_path, text.as_bytes())?;
    Ok(fs::set_permissions(&real_path, permissions)?)
}
