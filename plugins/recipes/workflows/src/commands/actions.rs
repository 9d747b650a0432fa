//! The actions of other repositories that a job uses.

use super::effect::{Effect, Item, Reason, items, only};
use super::interpreter::Interpreter;
use super::scripts::calls_in;
use crate::github::Action;
use crate::names::{is_for_checks, is_listed, mentions};

/// Each has the end of an action's name, the toolchain that it installs, and its input for the
/// version.
const TOOLCHAIN_ACTIONS: &[(&str, &str, &str)] = &[
    ("/setup-python", "python", "python-version"),
    ("/setup-uv", "python", "python-version"),
    ("/setup-pdm", "python", "python-version"),
    ("/setup-miniconda", "python", "python-version"),
    ("/setup-node", "node", "node-version"),
    ("pnpm/setup", "node", "runtime"),
    ("/setup-go", "go", "go-version"),
    ("/setup-java", "java", "java-version"),
    ("/setup-ruby", "ruby", "ruby-version"),
    ("/setup-php", "php", "php-version"),
    ("/rust-toolchain", "rust", "toolchain"),
    ("/setup-rust-toolchain", "rust", "toolchain"),
    ("actions-rs/toolchain", "rust", "toolchain"),
    ("/setup-rust-action", "rust", "rust-version"),
];
/// Each of these runs a command, which is made of a start and one of its inputs.
const COMMAND_ACTIONS: &[(&str, &str, &str)] = &[
    ("nick-fields/retry", "", "command"),
    ("nick-invision/retry", "", "command"),
    ("wandalen/wretry.action", "", "command"),
    ("gabrielbb/xvfb-action", "", "run"),
    ("coactions/setup-xvfb", "", "run"),
    ("gradle/gradle-build-action", "gradle", "arguments"),
    ("eskatos/gradle-command-action", "gradle", "arguments"),
];
/// An action with one of these words in its name caches, reports, or installs what a runner does.
const HARMLESS_WORDS: &str = "\
    checkout cache sccache ccache codecov coveralls codeclimate coverage codeql sonar sonarcloud \
    harden cancel skip filter changed comment annotate matcher matchers reporter summary slack \
    pnpm yarn npm corepack uv poetry pdm hatch composer gradle maven cmake ninja nextest mold disk \
    telemetry label script pre";
const SERVICE_WORDS: &str =
    "postgres postgresql mysql mariadb redis mongodb elasticsearch memcached rabbitmq";

/// Returns the toolchain that an action installs, and the version as the workflow writes it.
pub fn version_request(action: &Action) -> Option<(&'static str, String)> {
    let (_, toolchain, input) = TOOLCHAIN_ACTIONS
        .iter()
        .find(|(name, ..)| action.name.ends_with(name))?;
    // Of several versions, the last is the one that commands get.
    let mut version = action
        .inputs
        .get(input)
        .text()
        .trim()
        .lines()
        .last()
        .unwrap_or_default();
    if action.name == "pnpm/setup" {
        // Its runtime may also be Bun or Deno.
        version = version.strip_prefix("node@")?;
    }
    if version.is_empty() && action.name == "dtolnay/rust-toolchain" {
        let is_version =
            action.revision.starts_with("1.") || action.revision.starts_with("nightly");
        version = if is_version {
            &action.revision
        } else {
            "stable"
        };
    }
    (!version.is_empty()).then(|| (*toolchain, version.to_owned()))
}

pub fn interpret(interpreter: &Interpreter, action: Action) -> Vec<Item> {
    let input = |name: &str| action.inputs.get(name).text();
    let name = action.name.as_str();
    let run = |script: &str| interpreter.calls(&calls_in(script, &action.call));
    if let Some((_, start, key)) = COMMAND_ACTIONS.iter().find(|(known, ..)| *known == name) {
        return run(&format!("{start} {}", input(key)));
    }
    if is_listed("actions-rs/cargo clechasseur/rs-cargo", name) {
        let program = if input("use-cross") == "true" {
            "cross"
        } else {
            "cargo"
        };
        return run(&format!("{program} {} {}", input("command"), input("args")));
    }

    let mut effects = Vec::new();
    if let Some((toolchain, version)) = version_request(&action) {
        effects.push(Effect::Version(toolchain, version));
    }
    let installs_toolchain = TOOLCHAIN_ACTIONS
        .iter()
        .any(|(known, ..)| name.ends_with(known));
    let reason = if !input("environment-file").is_empty() {
        Reason::OtherInstaller
    } else if name == "actions/checkout"
        && !input("repository").is_empty()
        && !input("repository").contains("${{")
    {
        Reason::Download
    } else if mentions(name, "apt") {
        Reason::Root
    } else if installs_toolchain
        || mentions(name, HARMLESS_WORDS)
        || is_for_checks(name)
        || name == "taiki-e/install-action"
    {
        return items(&action.call, effects);
    } else if mentions(name, SERVICE_WORDS) {
        Reason::Service
    } else if mentions(name, "docker compose") {
        Reason::Docker
    } else if mentions(name, "playwright cypress chrome firefox browser") {
        Reason::Browser
    } else {
        Reason::UnknownAction
    };
    let mut items = items(&action.call, effects);
    items.extend(only(&action.call, Effect::Omitted(reason)));
    items
}
