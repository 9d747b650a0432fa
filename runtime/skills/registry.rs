//! Searching skills.sh. Its rows say where a skill is, and nothing of what it does.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Servers;
use super::document::slug;
use crate::failure::Hint;

const MOST_ROWS: &str = "20";
const LARGEST_REPLY: usize = 1 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Listed {
    pub name: String,
    /// As `skills add` takes it.
    pub source: String,
    pub installs: u64,
}

impl Servers {
    /// The most installed first.
    pub fn search(&self, words: &str, owner: Option<&str>) -> Result<Vec<Listed>> {
        let pairs = [("q", words), ("limit", MOST_ROWS)]
            .into_iter()
            .chain(owner.map(|owner| ("owner", owner)));
        let rows = || -> Result<Vec<Value>> {
            let url =
                url::Url::parse_with_params(&format!("{}/api/search", self.registry_url), pairs)?;
            let reply = self
                .download(&url, LARGEST_REPLY)?
                .context("it has no search")?;
            let reply: Value = serde_json::from_slice(&reply).context("its answer is not JSON")?;
            reply["skills"]
                .as_array()
                .cloned()
                .with_context(|| format!("it answered {:.200}", reply.to_string()))
        };
        let rows = rows().with_context(|| format!("cannot search {}", self.registry_url));
        let mut listed: Vec<_> = rows
            .hint("Try again, or check SKILLS_API_URL. `skills add` needs no registry.")?
            .iter()
            .filter_map(listed)
            .collect();
        listed.sort_by_key(|row| std::cmp::Reverse(row.installs));
        Ok(listed)
    }
}

/// Users paste a source into a shell, so one with other characters than a repository's name has is left out.
fn listed(row: &Value) -> Option<Listed> {
    let from_id = || Some(row["id"].as_str()?.rsplit_once('/')?.0);
    let place = row["source"]
        .as_str()
        .filter(|source| !source.is_empty())
        .or_else(from_id)?;
    let is_plain = place
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c))
        && !place.starts_with(['-', '.', '/']);
    let (name, scheme) = (
        slug(row["name"].as_str()?),
        if place.contains('/') { "" } else { "https://" },
    );
    let source = format!(
        "{scheme}{place}{}@{name}",
        if scheme.is_empty() { "" } else { "/" }
    );
    (is_plain && !name.is_empty()).then(|| Listed {
        name,
        source,
        installs: row["installs"].as_u64().unwrap_or(0),
    })
}
