//! `POST /webhook`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::HeaderMap;
use hmac::Mac;
use serde_json::{Value, json};

use super::access::mac;
use super::intake::Wish;
use super::reply::{self, Refusal, Reply, blocking, header};
use super::{Service, Shared};
use crate::digest;
use crate::github::{RepoName, WebhookRequest};

/// GitHub waits ten seconds for an answer.
const PATIENCE: Duration = Duration::from_secs(2);
const REMEMBERED_FOR: Duration = Duration::from_secs(60);

/// Keeps strangers out of the queue. A run checks its sender again, so in doubt they are let in.
#[derive(Default)]
pub struct Doorman {
    /// By repository and login: whether they have write access, and when GitHub said so.
    known: Mutex<HashMap<(String, String), (bool, Instant)>>,
}

impl Service {
    /// Why the sender starts nothing, if so.
    fn screen(
        &self,
        repo: &RepoName,
        sender: &str,
        may_be_us: bool,
    ) -> Result<Option<&'static str>> {
        let known = || {
            self.doorman
                .known
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let key = (repo.to_string(), sender.to_owned());
        known().retain(|_, (_, since)| since.elapsed() < REMEMBERED_FOR);
        if may_be_us && self.foreman.github(repo)?.login()? == Some(sender) {
            return Ok(Some("it is our own reply"));
        }
        let remembered = known().get(&key).map(|(may_write, _)| *may_write);
        let may_write = remembered.map_or_else(
            || self.foreman.github(repo)?.has_write_access(repo, sender),
            Ok,
        )?;
        known().entry(key).or_insert((may_write, Instant::now()));
        Ok((!may_write).then_some("the sender has no write access"))
    }
}

fn is_signed(secret: &str, headers: &HeaderMap, body: &[u8]) -> bool {
    let hex = header(headers, "x-hub-signature-256")
        .and_then(|value| value.strip_prefix("sha256="))
        .unwrap_or_default();
    let bytes: Option<Vec<u8>> = (0..hex.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok())
        .collect();
    bytes.is_some_and(|bytes| mac(secret, body).verify_slice(&bytes).is_ok())
}

/// A hook's default content type is a form.
fn payload(body: &[u8]) -> Option<Value> {
    let from_form = || {
        serde_json::from_str(
            &url::form_urlencoded::parse(body)
                .find(|(name, _)| name == "payload")?
                .1,
        )
        .ok()
    };
    serde_json::from_slice(body).ok().or_else(from_form)
}

pub async fn receive(State(service): Shared, headers: HeaderMap, body: Bytes) -> Reply {
    let answered = answer(&service, &headers, &body).await;
    let action = answered.as_ref().map_or("refused", |(action, _)| action);
    service.counters.count_delivery(action);
    tracing::info!(
        event = header(&headers, "x-github-event"),
        delivery = header(&headers, "x-github-delivery"),
        action,
        "a delivery came"
    );
    let (action, mut fields) = answered?;
    fields["action"] = action.into();
    Ok(reply::json(
        if action == "ignored" || action == "duplicate" {
            200
        } else {
            202
        },
        &fields,
    ))
}

async fn answer(
    service: &Arc<Service>,
    headers: &HeaderMap,
    body: &[u8],
) -> Result<(&'static str, Value), Refusal> {
    let secret = service.own.credentials.webhook_secret.as_ref();
    let secret = secret
        .ok_or_else(|| Refusal::new(404, "webhooks are off", "Set GITHUB_WEBHOOK_SECRET."))?;
    if !is_signed(secret.expose(), headers, body) {
        return Err(Refusal::new(
            401,
            "the signature is missing or wrong",
            "Give the hook the server's GITHUB_WEBHOOK_SECRET.",
        ));
    }
    let payload = payload(body)
        .ok_or_else(|| Refusal::new(400, "the body holds no JSON", "Send what GitHub sends."))?;
    let ignored = |reason| Ok(("ignored", json!({"reason": reason})));
    let summons = WebhookRequest::from_event(
        header(headers, "x-github-event").unwrap_or_default(),
        &payload,
        &service.own.label,
    );
    let WebhookRequest {
        repo,
        number,
        is_follow_up: follow_up,
        is_empty_review: is_wordless_review,
        trigger,
    } = match summons {
        Ok(summons) if service.serves(&summons.repo) => summons,
        Ok(_) => return ignored("this server does not work on that repository"),
        Err(reason) => return ignored(reason),
    };
    let mut is_doubtful = false;
    if let Some(sender) = trigger.sender.clone() {
        let (service, repo) = (service.clone(), repo.clone());
        let screening =
            tokio::task::spawn_blocking(move || service.screen(&repo, &sender, is_wordless_review));
        match tokio::time::timeout(PATIENCE, screening).await {
            Ok(Ok(Ok(Some(reason)))) => return ignored(reason),
            answer => is_doubtful = !matches!(answer, Ok(Ok(Ok(None)))),
        }
    }

    let user = trigger
        .sender
        .as_ref()
        .map(|sender| format!("github:{sender}"));
    let delivery = header(headers, "x-github-delivery")
        .map_or_else(|| digest::sha256_hex([body]), String::from);
    let (service, wish) = (
        service.clone(),
        Wish {
            repo,
            number,
            follow_up,
            path: None,
            base: None,
            attempts: 1,
            confirm: false,
            trigger: Some(trigger),
            is_doubtful,
            user,
        },
    );
    let (run_id, is_new) = blocking(move || service.enqueue(wish, Some(&delivery))).await?;
    let action = if !is_new {
        "duplicate"
    } else if follow_up {
        "follow_up"
    } else {
        "run"
    };
    Ok((action, json!({"run_id": run_id})))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn githubs_published_signature_is_accepted_and_no_part_of_it() {
        let whole = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
        for length in 0..=whole.len() {
            let headers = HeaderMap::from_iter([(
                "x-hub-signature-256".parse().unwrap(),
                whole[..length].parse().unwrap(),
            )]);
            assert_eq!(
                is_signed("It's a Secret to Everybody", &headers, b"Hello, World!"),
                length == whole.len()
            );
        }
    }
}
