//! `patchproof skills search`.

use anyhow::Result;
use serde_json::json;

use super::context::SkillsContext;
use super::row::Row;
use crate::failure::FailureKind;
use crate::skills;
use crate::text::pluralize;

/// Searches the registry, optionally among the skills of one GitHub user or organisation.
pub fn search(context: &SkillsContext, words: &[String], owner: Option<&str>) -> Result<Vec<Row>> {
    let query = words.join(" ");
    if query.trim().chars().count() < 2 {
        return Err(FailureKind::Usage.error(
            "the registry needs at least two characters",
            "Search for a word.",
        ));
    }

    let results = skills::search_registry(&context.servers, &query, owner)?;
    let rows = results.iter().map(|result| {
        let installs = pluralize(result.installs as usize, "install");
        Row {
            text: format!("{}  ({installs})", result.source),
            json: json!(result),
        }
    });
    Ok(rows.collect())
}
