//! What a pull request's reviewers and checks have said, and we have not answered yet.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::comments::mark_of;
use super::{GitHub, PullRequest, RepoName, visible_text};
use crate::text;

const LONGEST_REMARK: usize = 8000;
const HUNK_BYTES: usize = 1500;
const ANSWERS: &str = "answers ";
const TRIED: &str = "tried ";

#[derive(Clone, Serialize, Deserialize)]
pub struct Feedback {
    /// Such as `review-7`. The mark of our answer lists it.
    pub key: String,
    pub origin: Origin,
    /// A few words on who said it, or where.
    pub label: String,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// With the id of the thread's first comment.
    Inline(u64),
    Conversation,
    Check,
}

impl Feedback {
    /// For the comment that answers `items`, or that says that this was tried in vain.
    pub fn mark<'a>(items: impl IntoIterator<Item = &'a Self>, in_vain: bool) -> String {
        if in_vain { TRIED } else { ANSWERS }.to_owned()
            + &items
                .into_iter()
                .map(|item| item.key.as_str())
                .collect::<Vec<_>>()
                .join(" ")
    }
}

/// Asks once for each person whether they may write to the repository.
struct Writers<'a> {
    github: &'a GitHub,
    repo: &'a RepoName,
    known: HashMap<String, bool>,
}

impl Writers<'_> {
    fn wrote(&mut self, comment: &Value) -> Result<bool> {
        let login = author(comment);
        if let Some(known) = self.known.get(login) {
            return Ok(*known);
        }
        let may_write = self.github.may_write(self.repo, login)?;
        self.known.insert(login.to_owned(), may_write);
        Ok(may_write)
    }

    /// Those of `comments` that a writer made, and that say something.
    fn remarks<'c>(&mut self, comments: &'c [Value]) -> Result<Vec<&'c Value>> {
        let mut remarks = Vec::new();
        for comment in comments
            .iter()
            .filter(|comment| mark_of(comment).is_none() && !said(comment).is_empty())
        {
            remarks.extend(self.wrote(comment)?.then_some(comment));
        }
        Ok(remarks)
    }
}

fn said(comment: &Value) -> String {
    text::ends(
        &visible_text(comment["body"].as_str().unwrap_or_default()),
        LONGEST_REMARK,
    )
}

fn author(comment: &Value) -> &str {
    comment["user"]["login"].as_str().unwrap_or_default()
}

fn key(kind: &str, comment: &Value) -> String {
    format!("{kind}-{}", comment["id"].as_u64().unwrap_or_default())
}

impl GitHub {
    /// With `again`, also what an earlier round tried in vain.
    pub fn feedback(
        &self,
        repo: &RepoName,
        pull: &PullRequest,
        again: bool,
    ) -> Result<Vec<Feedback>> {
        let list = |path: String| {
            self.get_all::<Value>(&format!("/repos/{repo}/{path}"), None, "read the reviews")
        };
        let inline = list(format!("pulls/{}/comments", pull.number))?;
        let reviews = list(format!("pulls/{}/reviews", pull.number))?;
        let conversation = list(format!("issues/{}/comments", pull.number))?;
        let (mut writers, mut answered) = (
            Writers {
                github: self,
                repo,
                known: HashMap::new(),
            },
            HashSet::new(),
        );
        for comment in inline.iter().chain(&conversation) {
            if let Some(keys) = mark_of(comment).and_then(|mark| {
                mark.strip_prefix(ANSWERS)
                    .or(mark.strip_prefix(TRIED).filter(|_| !again))
            }) && (self.is_ours(comment)? || writers.wrote(comment)?)
            {
                answered.extend(keys.split(' '));
            }
        }

        let mut threads: BTreeMap<u64, Vec<&Value>> = BTreeMap::new();
        for comment in writers.remarks(&inline)? {
            let top = comment["in_reply_to_id"]
                .as_u64()
                .or(comment["id"].as_u64());
            threads
                .entry(top.unwrap_or_default())
                .or_default()
                .push(comment);
        }
        let mut items: Vec<Feedback> = threads
            .iter()
            .filter_map(|(top, remarks)| thread(*top, remarks))
            .collect();
        let asks = |review: &&Value| {
            matches!(
                review["state"].as_str(),
                Some("CHANGES_REQUESTED" | "COMMENTED")
            )
        };
        let general = writers
            .remarks(&reviews)?
            .into_iter()
            .filter(asks)
            .map(|review| ("review", review));
        for (kind, remark) in general.chain(
            writers
                .remarks(&conversation)?
                .into_iter()
                .map(|own| ("comment", own)),
        ) {
            let label = format!("{kind} by {}", author(remark));
            items.push(Feedback {
                key: key(kind, remark),
                origin: Origin::Conversation,
                label,
                text: said(remark),
            });
        }
        items.retain(|item| !answered.contains(item.key.as_str()));
        items.extend(self.failing_checks(repo, &pull.head.sha, &answered)?);
        Ok(items)
    }
}

/// Its key is that of the last remark, so a thread comes up again when someone adds to it.
fn thread(top: u64, remarks: &[&Value]) -> Option<Feedback> {
    let (first, last) = remarks.first().zip(remarks.last())?;
    let line = first["line"]
        .as_u64()
        .map_or(", on lines that have changed since".into(), |line| {
            format!(":{line}")
        });
    let hunk = first["diff_hunk"].as_str().unwrap_or_default();
    let hunk = &hunk[hunk.ceil_char_boundary(hunk.len().saturating_sub(HUNK_BYTES))..];
    let words = remarks
        .iter()
        .map(|remark| format!("{}: {}", author(remark), said(remark)));
    Some(Feedback {
        key: key("inline", last),
        origin: Origin::Inline(top),
        label: format!(
            "comment on {}{line}",
            first["path"].as_str().unwrap_or_default()
        ),
        text: [hunk.to_owned()]
            .into_iter()
            .chain(words)
            .collect::<Vec<_>>()
            .join("\n\n")
            .trim()
            .to_owned(),
    })
}
