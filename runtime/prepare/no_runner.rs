//! Explains what the user can do if no runner fits a repository.

use anyhow::Result;

use crate::failure::FailureKind;
use crate::run::Session;
use crate::skills::{self, NoRunner};
use crate::workspace::Tree;

const GENERAL_HINT: &str = "Commit a first test, give the command as `test` in patchproof.toml, or \
    add a skill; docs/runners.md shows how.";

/// Returns the error for `tree`, which names its languages and the skills that may run them. No
/// skill is fetched or installed.
pub(super) fn no_runner_error(session: Session, tree: &Tree) -> anyhow::Error {
    let languages = skills::languages_in(tree.paths()).unwrap_or_default();
    let Some(main_language) = languages.first() else {
        return FailureKind::External.error(NoRunner.to_string(), GENERAL_HINT);
    };
    let message = format!("{NoRunner}. The repository has {}", languages.join(", "));

    let commands = install_commands(session, &languages).unwrap_or_else(|error| {
        tracing::debug!("the search for runners failed: {error:#}");
        Vec::new()
    });
    let suggestion = if commands.is_empty() {
        let language = main_language.to_lowercase();
        format!("To look for one, run `patchproof skills search {language} test runner`.")
    } else {
        format!(
            "By their names, these skills may run the tests:\n{}",
            commands.join("\n")
        )
    };
    FailureKind::External.error(message, format!("{GENERAL_HINT} {suggestion}"))
}

/// Asks the registry, unless the user has switched discovery off.
fn install_commands(session: Session, languages: &[String]) -> Result<Vec<String>> {
    let mut commands = Vec::new();
    if session.settings.discovery.is_none() {
        return Ok(commands);
    }
    let servers = session.settings.discovery_servers(session.network)?;
    for language in languages {
        for source in skills::search_runners(&servers, language)? {
            let command = format!("    patchproof skills add {source}");
            if !commands.contains(&command) {
                commands.push(command);
            }
        }
    }
    Ok(commands)
}
