//! Searches the skills.sh registry. Its results say where a skill is, but not what it does.

use std::cmp::Reverse;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::document::slug;
use super::servers::SkillServers;
use crate::failure::Hint;

const MAX_RESULTS: &str = "20";
const MAX_REPLY_BYTES: usize = 1 << 20;

/// A skill that the registry lists.
#[derive(Clone, Serialize, Deserialize)]
pub struct SearchResult {
    pub name: String,
    /// This is what to pass to `skills add`. It ends in `@name`.
    pub source: String,
    /// This is how often the registry has seen the skill installed.
    pub installs: u64,
}

/// Searches for `words`, optionally among the skills of one GitHub user or organisation. The most
/// installed skill comes first.
pub fn search_registry(
    servers: &SkillServers,
    words: &str,
    owner: Option<&str>,
) -> Result<Vec<SearchResult>> {
    let rows = fetch_rows(servers, words, owner)
        .with_context(|| format!("cannot search {}", servers.registry_url))
        .hint("Try again, or check SKILLS_API_URL. `skills add` needs no registry.")?;

    let mut results: Vec<SearchResult> = rows.iter().filter_map(parse_row).collect();
    results.sort_by_key(|result| Reverse(result.installs));
    Ok(results)
}

fn fetch_rows(servers: &SkillServers, words: &str, owner: Option<&str>) -> Result<Vec<Value>> {
    let mut parameters = vec![("q", words), ("limit", MAX_RESULTS)];
    if let Some(owner) = owner {
        parameters.push(("owner", owner));
    }
    let endpoint = format!("{}/api/search", servers.registry_url);
    let url = Url::parse_with_params(&endpoint, parameters)?;

    let body = servers
        .download(&url, MAX_REPLY_BYTES)?
        .context("it has no search")?;
    let reply: Value = serde_json::from_slice(&body).context("its answer is not JSON")?;
    reply["skills"]
        .as_array()
        .cloned()
        .with_context(|| format!("it answered {:.200}", reply.to_string()))
}

/// Returns `None` for a row that is malformed or unsafe, so that it does not spoil the others.
fn parse_row(row: &Value) -> Option<SearchResult> {
    let location = row_location(row).filter(|location| is_safe_in_shell(location))?;
    let name = slug(row["name"].as_str()?);
    if name.is_empty() {
        return None;
    }

    let is_repository = location.contains('/');
    let source = if is_repository {
        format!("{location}@{name}")
    } else {
        format!("https://{location}/@{name}")
    };
    Some(SearchResult {
        name,
        source,
        installs: row["installs"].as_u64().unwrap_or(0),
    })
}

/// Returns the `owner/repo` or the host name that has the skill. Some rows give it only as part of
/// their id, which has the form `LOCATION/NAME`.
fn row_location(row: &Value) -> Option<&str> {
    if let Some(source) = row["source"].as_str()
        && !source.is_empty()
    {
        return Some(source);
    }
    let (location, _name) = row["id"].as_str()?.rsplit_once('/')?;
    Some(location)
}

/// Users paste a source into a shell, so it may have only the characters of a repository's name,
/// and must not look like a flag or a local path.
fn is_safe_in_shell(location: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "/._-".contains(c);
    location.chars().all(is_allowed) && !location.starts_with(['-', '.', '/'])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_row_becomes_a_source_that_is_safe_to_paste() {
        for (row, expected_source) in [
            (json!({"name": "x", "source": "a/b"}), Some("a/b@x")),
            (
                json!({"id": "a/b/rare", "name": "Rare One", "source": ""}),
                Some("a/b@rare-one"),
            ),
            (
                json!({"name": "x", "source": "site.test"}),
                Some("https://site.test/@x"),
            ),
            (json!({"name": "x", "source": "a/b; true"}), None),
            (json!({"name": "x", "source": "../b"}), None),
            (json!({"name": "?", "source": "a/b"}), None),
            (json!({"name": null}), None),
        ] {
            let source = parse_row(&row).map(|result| result.source);
            assert_eq!(source.as_deref(), expected_source, "{row}");
        }
    }
}
