//! Turns a request for a run into a place in the queue.

use std::path::{Component, Path, PathBuf};

use axum::Extension;
use axum::body::Bytes;
use axum::extract::State;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::access::User;
use super::reply::{self, Refusal, Reply, blocking};
use super::{Service, Shared};
use crate::config::Flags;
use crate::dispatch::Order;
use crate::github::{IssueReference, RepoName, Trigger};
use crate::run::{Goal, Location, Request, Subject};
use crate::store::Journal;
use crate::store::ledger::{EnqueueOutcome, LedgerEntry, Summary};
use crate::workspace::glob_set;

const MOST_ROUNDS: u32 = 3;
const MOST_ATTEMPTS: u32 = 16;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Asked {
    repo: Option<RepoName>,
    issue: Value,
    path: Option<PathBuf>,
    base: Option<String>,
    attempts: Option<u32>,
    #[serde(default)]
    confirm: bool,
    #[serde(default)]
    follow_up: bool,
}

/// A run to be queued.
pub struct Wish {
    pub repo: RepoName,
    pub number: u64,
    pub follow_up: bool,
    pub path: Option<PathBuf>,
    pub base: Option<String>,
    pub attempts: u32,
    pub confirm: bool,
    pub trigger: Option<Trigger>,
    /// Whether GitHub has yet to say that the sender may write.
    pub is_doubtful: bool,
    pub user: Option<String>,
}

pub async fn start(
    State(service): Shared,
    Extension(User(user)): Extension<User>,
    body: Bytes,
) -> Reply {
    blocking(move || {
        let wish = service.read_wish(&body)?;
        if !service.serves(&wish.repo) {
            return Err(Refusal::new(
                403,
                format!("this server does not work on {}", wish.repo),
                "Add it to `repositories` under [server].",
            ));
        } else if service
            .allowance()
            .is_used_up(service.foreman.ledger.spent_today()?)
        {
            return Err(Refusal::new(
                429,
                "today's spending limit is reached",
                "Try again after midnight UTC, or raise `daily_spend`.",
            ));
        }
        let (run_id, is_new) = service.enqueue(
            Wish {
                user: Some(user.clone()),
                ..wish
            },
            None,
        )?;
        tracing::info!(run_id, user, is_new, "a run was asked for");
        Ok(reply::json(
            202,
            &json!({"run_id": run_id, "status": "running"}),
        ))
    })
    .await
}

impl Service {
    fn read_wish(&self, body: &[u8]) -> Result<Wish, Refusal> {
        let wrong = |problem: String| {
            Refusal::new(
                400,
                problem,
                r#"Send JSON like {"repo": "owner/name", "issue": 42}, or an issue's URL as "issue"."#,
            )
        };
        let asked: Asked =
            serde_json::from_slice(body).map_err(|error| wrong(error.to_string()))?;
        let text = asked
            .issue
            .as_str()
            .map_or_else(|| asked.issue.to_string(), String::from);
        let named =
            IssueReference::parse(&text).filter(|named| i64::try_from(named.number).is_ok());
        let IssueReference { host, repo, number } =
            named.ok_or_else(|| wrong(format!("{text:?} does not name an issue")))?;
        if let Some(host) = host.filter(|host| self.foreman.settings.github.is_other_host(host)) {
            return Err(wrong(format!("the issue is on {host}, not on github.com")));
        }
        let repo = match (repo, asked.repo) {
            (Some(own), Some(other)) if !own.is_same_as(&other) => {
                return Err(wrong(format!("the issue is in {own}, but repo is {other}")));
            }
            (own, other) => own
                .or(other)
                .ok_or_else(|| wrong("no repository is named".into()))?,
        };
        let attempts =
            Some(asked.attempts.unwrap_or(1)).filter(|count| (1..=MOST_ATTEMPTS).contains(count));
        Ok(Wish {
            follow_up: asked.follow_up || text.contains(&format!("/pull/{number}")),
            path: asked
                .path
                .map(|path| self.under_a_root(&path))
                .transpose()?,
            base: asked.base.filter(|base| !base.is_empty()),
            attempts: attempts
                .ok_or_else(|| wrong(format!("attempts is from 1 to {MOST_ATTEMPTS}")))?,
            confirm: asked.confirm,
            trigger: None,
            is_doubtful: false,
            user: None,
            repo,
            number,
        })
    }

    /// The path may not exist yet, as it is cloned into then.
    fn under_a_root(&self, path: &Path) -> Result<PathBuf, Refusal> {
        let path = self.folder.join(path);
        let existing = path
            .ancestors()
            .find(|part| part.symlink_metadata().is_ok());
        let real = existing.and_then(|part| {
            Some(
                part.canonicalize()
                    .ok()?
                    .join(path.strip_prefix(part).ok()?),
            )
        });
        let mut roots = self
            .own
            .roots
            .iter()
            .filter_map(|root| self.folder.join(root).canonicalize().ok());
        let real = real.filter(|real| {
            !real.components().any(|part| part == Component::ParentDir)
                && real.to_str().is_some_and(|text| !text.contains('\0'))
        });
        let outside = || {
            Refusal::new(
                403,
                "that path is under none of the server's roots",
                "Leave it out, or start the server with --root DIR.",
            )
        };
        real.filter(|real| roots.any(|root| real.starts_with(root)))
            .ok_or_else(outside)
    }

    pub(super) fn serves(&self, repo: &RepoName) -> bool {
        let patterns: Vec<_> = self
            .own
            .repositories
            .iter()
            .map(|pattern| pattern.to_lowercase())
            .collect();
        patterns.is_empty() || glob_set(&patterns).is_match(repo.to_string().to_lowercase())
    }

    /// The run's id, and whether it is a new one. It is on disk when this returns.
    pub(super) fn enqueue(
        &self,
        mut wish: Wish,
        delivery: Option<&str>,
    ) -> Result<(String, bool), Refusal> {
        let (run_id, repo, number) = (Journal::new_run_id(), Some(wish.repo.clone()), wish.number);
        wish.trigger.iter_mut().for_each(|own| {
            own.link = self
                .gate
                .public_origin()
                .map(|origin| format!("{origin}/runs/{run_id}"))
        });
        let subject = if wish.follow_up {
            Subject::FollowUp {
                repo,
                number,
                max_rounds: MOST_ROUNDS,
            }
        } else {
            Subject::OnGitHub { repo, number }
        };
        // The folder that the server was started in may be some clone, which no request has named.
        let location = Location {
            path: wish.path,
            current_folder: "/".into(),
        };
        let request = Request::new(
            subject,
            location,
            Goal::PullRequest {
                confirm: wish.confirm || self.own.approval,
            },
        );
        let (redactor, attempts) = (
            &self.foreman.settings.redactor,
            if wish.follow_up { 1 } else { wish.attempts },
        );
        let title = wish
            .trigger
            .as_ref()
            .map(|trigger| redactor.redact(&trigger.title))
            .filter(|title| !title.is_empty());
        let usual = self.foreman.settings.flags.clone();
        let flags = Flags {
            base: wish.base,
            user: usual.user.clone().or(wish.user),
            ..usual
        };
        let order = Order::new(
            run_id.clone(),
            Request {
                attempts,
                trigger: wish.trigger,
                ..request
            },
            flags,
        );
        let entry = LedgerEntry {
            run_id,
            created: Timestamp::now().as_microsecond(),
            origin: if delivery.is_some() { "webhook" } else { "api" }.into(),
            kind: if wish.follow_up { "follow_up" } else { "run" }.into(),
            repo: wish.repo.to_string(),
            issue: Some(number),
            work: Some(
                redactor.redact(&serde_json::to_string(&order).map_err(anyhow::Error::from)?),
            ),
            doubtful: wish.is_doubtful.into(),
            summary: Summary {
                title,
                ..Summary::default()
            },
            ..LedgerEntry::default()
        };
        let admission = self
            .foreman
            .ledger
            .enqueue(&entry, delivery, self.own.max_queued.get())?;
        self.bell.ring();
        match admission {
            EnqueueOutcome::Queued(run_id) => Ok((run_id, true)),
            EnqueueOutcome::Existing(run_id) => Ok((run_id, false)),
            EnqueueOutcome::Full => Err(Refusal::new(
                429,
                format!(
                    "the queue is full, with {} runs waiting",
                    self.own.max_queued
                ),
                "Try again later, or raise `max_queued` or `workers`.",
            )),
        }
    }
}
