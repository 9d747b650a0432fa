//! Receives GitHub's webhook deliveries, and queues a run for each one that asks for it.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::HeaderMap;
use hmac::Mac;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::digest;
use crate::github::WebhookRequest;
use crate::server::auth::hmac_sha256;
use crate::server::blocking::run_blocking;
use crate::server::queue::{QueuedRun, Submission, enqueue};
use crate::server::reply::{Refusal, Reply, json_response};
use crate::server::request::header_text;
use crate::server::sender_filter::SenderCheck;
use crate::server::service::{Service, ServiceState};
use crate::text::json_name;

/// This must stay well below the ten seconds for which GitHub waits for our reply.
const SENDER_CHECK_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum DeliveryAction {
    Run,
    FollowUp,
    Duplicate,
    Ignored,
}

/// What came of a webhook delivery.
#[derive(Serialize, ToSchema)]
struct Delivery {
    /// The run for the delivery, unless it was ignored
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    run_id: Option<String>,
    /// Why the delivery was ignored
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    reason: Option<String>,
    #[schema(inline)]
    action: DeliveryAction,
}

impl Delivery {
    fn ignored(reason: &str) -> Self {
        Self {
            run_id: None,
            reason: Some(reason.to_owned()),
            action: DeliveryAction::Ignored,
        }
    }

    fn queued(run: QueuedRun, is_follow_up: bool) -> Self {
        let action = if !run.is_new {
            DeliveryAction::Duplicate
        } else if is_follow_up {
            DeliveryAction::FollowUp
        } else {
            DeliveryAction::Run
        };
        Self {
            run_id: Some(run.run_id),
            reason: None,
            action,
        }
    }
}

#[utoipa::path(
    post,
    path = "/webhook",
    operation_id = "receiveWebhook",
    summary = "A delivery from GitHub, as JSON or a form",
    security(),
    params(
        ("X-Hub-Signature-256" = String, Header),
        ("X-GitHub-Event" = String, Header),
        ("X-GitHub-Delivery" = String, Header),
    ),
    responses(
        (status = 200, description = "Nothing was started", body = Delivery),
        (status = 202, description = "A run is on disk", body = Delivery),
        (status = 400, description = "No JSON", body = Refusal),
        (status = 401, description = "The signature is wrong", body = Refusal),
        (status = 404, description = "No secret is set", body = Refusal),
        (status = 429, description = "The queue is full", body = Refusal),
    ),
)]
pub async fn receive_webhook(
    State(service): ServiceState,
    headers: HeaderMap,
    body: Bytes,
) -> Reply {
    let result = handle_delivery(service.clone(), &headers, &body).await;

    let action = match &result {
        Ok(delivery) => json_name(delivery.action),
        Err(_) => "refused".to_owned(),
    };
    service.delivery_counts.count(&action);
    tracing::info!(
        event = header_text(&headers, "x-github-event"),
        delivery = header_text(&headers, "x-github-delivery"),
        action,
        "a delivery came"
    );

    let delivery = result?;
    let status = match delivery.action {
        DeliveryAction::Run | DeliveryAction::FollowUp => 202,
        DeliveryAction::Duplicate | DeliveryAction::Ignored => 200,
    };
    Ok(json_response(status, &delivery))
}

async fn handle_delivery(
    service: Arc<Service>,
    headers: &HeaderMap,
    body: &[u8],
) -> Result<Delivery, Refusal> {
    check_signature(&service, headers, body)?;
    let payload = parse_payload(body)
        .ok_or_else(|| Refusal::new(400, "the body holds no JSON", "Send what GitHub sends."))?;

    let event = header_text(headers, "x-github-event").unwrap_or_default();
    let trigger_label = &service.server_settings.label;
    let request = match WebhookRequest::from_event(event, &payload, trigger_label) {
        Ok(request) => request,
        Err(reason) => return Ok(Delivery::ignored(reason)),
    };
    if !service.works_on(&request.repo) {
        let reason = "this server does not work on that repository";
        return Ok(Delivery::ignored(reason));
    }

    let is_sender_unconfirmed = match check_sender(service.clone(), &request).await {
        Some(SenderCheck::Ignored(reason)) => return Ok(Delivery::ignored(reason)),
        Some(SenderCheck::Allowed) => false,
        // The run checks its sender again when it starts, so it is safe to queue.
        None => true,
    };

    let delivery_id = match header_text(headers, "x-github-delivery") {
        Some(id) => id.to_owned(),
        None => digest::sha256_hex([body]),
    };
    let sender = request.trigger.sender.as_ref();
    let user = sender.map(|login| format!("github:{login}"));
    let submission = Submission {
        repo: request.repo,
        number: request.number,
        is_follow_up: request.is_follow_up,
        path: None,
        base: None,
        attempts: 1,
        challenge: false,
        needs_approval: false,
        trigger: Some(request.trigger),
        delivery_id: Some(delivery_id),
        is_sender_unconfirmed,
        user,
    };
    let run = run_blocking(move || enqueue(&service, &submission)).await?;
    Ok(Delivery::queued(run, request.is_follow_up))
}

/// Returns `None` if the check fails, or GitHub does not answer in time.
async fn check_sender(service: Arc<Service>, request: &WebhookRequest) -> Option<SenderCheck> {
    // The event for a failed CI check has no sender.
    let Some(sender) = request.trigger.sender.clone() else {
        return Some(SenderCheck::Allowed);
    };
    let repo = request.repo.clone();
    let could_be_our_reply = request.is_empty_review;
    let task = tokio::task::spawn_blocking(move || {
        let filter = &service.sender_filter;
        filter.check(&service.executor, &repo, &sender, could_be_our_reply)
    });

    let task_result = tokio::time::timeout(SENDER_CHECK_TIMEOUT, task)
        .await
        .ok()?;
    let check_result = task_result.ok()?;
    check_result.ok()
}

fn check_signature(service: &Service, headers: &HeaderMap, body: &[u8]) -> Result<(), Refusal> {
    let Some(secret) = &service.server_settings.credentials.webhook_secret else {
        return Err(Refusal::new(
            404,
            "webhooks are off",
            "Set GITHUB_WEBHOOK_SECRET.",
        ));
    };
    if !is_signed(secret.expose(), headers, body) {
        return Err(Refusal::new(
            401,
            "the signature is missing or wrong",
            "Give the hook the server's GITHUB_WEBHOOK_SECRET.",
        ));
    }
    Ok(())
}

fn is_signed(secret: &str, headers: &HeaderMap, body: &[u8]) -> bool {
    header_text(headers, "x-hub-signature-256")
        .and_then(|value| value.strip_prefix("sha256="))
        .and_then(decode_hex)
        .is_some_and(|signature| hmac_sha256(secret, body).verify_slice(&signature).is_ok())
}

fn decode_hex(hex: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for start in (0..hex.len()).step_by(2) {
        let digits = hex.get(start..start + 2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
    }
    Some(bytes)
}

/// Reads the body as JSON, or else as a form with the JSON in its field `payload`. A hook sends
/// the form by default.
fn parse_payload(body: &[u8]) -> Option<Value> {
    if let Ok(payload) = serde_json::from_slice(body) {
        return Some(payload);
    }
    let (_name, json) = url::form_urlencoded::parse(body).find(|(name, _)| name == "payload")?;
    serde_json::from_str(&json).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn githubs_published_signature_is_accepted_and_no_part_of_it() {
        let signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
        for length in 0..=signature.len() {
            let mut headers = HeaderMap::new();
            headers.insert("x-hub-signature-256", signature[..length].parse().unwrap());

            let is_accepted = is_signed("It's a Secret to Everybody", &headers, b"Hello, World!");

            assert_eq!(is_accepted, length == signature.len());
        }
    }
}
