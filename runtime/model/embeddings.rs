//! Turning texts into vectors through `/v1/embeddings`, which many providers serve alike.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::explain::explain_embedding_failure;
use super::http::read_json;
use super::request_error::{CONTENT_TOO_LARGE, RequestError};
use super::usage::{Usage, estimate_tokens};
use crate::failure::FailureKind;
use crate::network::{Network, Setback, retry};

/// Any model takes a text of this length, so a shorter one was refused for another reason.
const MIN_TEXT_BYTES: usize = 100;
/// An error that contains one of these means that a text, or the whole batch, is too long.
const TOO_LONG_PHRASES: [&str; 8] = [
    "too large",
    "too long",
    "too many tokens",
    "too many inputs",
    "context length",
    "context size",
    "batch size",
    "maximum input length",
];

#[derive(Deserialize)]
struct Item {
    /// Gemini leaves an index of 0 out.
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

/// Returns one vector for each of `texts`. What the requests use is added to `total`, even if a
/// later one fails.
///
/// Servers do not say how much they take. So a batch that is refused as too long is split, and a
/// single text is cut in half.
pub fn embed(
    endpoint: &Endpoint,
    texts: &[&str],
    network: &Network,
    total: &mut Usage,
) -> Result<Vec<Vec<f32>>> {
    let outcome = retry(
        network,
        || send(endpoint, texts, network),
        |outcome| setback_of(outcome.as_ref().err()?),
        |_, delay| tracing::info!("Asking for embeddings again in {delay:.1?}."),
    )?;

    match (outcome, texts) {
        (Ok(body), _) => {
            total.add(usage_of(endpoint, texts, &body["usage"]));
            vectors_in(&body, texts.len()).ok_or_else(|| unusable_answer_error(endpoint))
        }
        (Err(error), [text]) if is_too_long(&error) && text.len() > MIN_TEXT_BYTES => {
            let first_half = &text[..text.floor_char_boundary(text.len() / 2)];
            embed(endpoint, &[first_half], network, total)
        }
        (Err(error), [_, _, ..]) if is_too_long(&error) => {
            let (first_half, second_half) = texts.split_at(texts.len() / 2);
            let mut vectors = embed(endpoint, first_half, network, total)?;
            vectors.extend(embed(endpoint, second_half, network, total)?);
            Ok(vectors)
        }
        (Err(error), _) => Err(explain_embedding_failure(endpoint, &error)),
    }
}

/// Estimates what it will use to embed `texts`.
pub fn estimate_embedding(endpoint: &Endpoint, texts: &[&str]) -> Usage {
    usage_of(endpoint, texts, &Value::Null)
}

fn send(
    endpoint: &Endpoint,
    texts: &[&str],
    network: &Network,
) -> Result<Result<Value, RequestError>> {
    let url = format!("{}/embeddings", endpoint.base_url);
    let request = endpoint
        .authenticate(network.client()?.post(url))
        .header("content-type", "application/json")
        .body(json!({"model": endpoint.model, "input": texts}).to_string());

    network.block_on(async {
        let response = request.send().await.map_err(RequestError::from_http)?;
        read_json(response).await
    })
}

/// The search works without embeddings, so it does not wait for a server that is not running.
fn setback_of(error: &RequestError) -> Option<Setback> {
    let has_never_arrived = error.status.is_none() && !error.may_be_billed;
    let is_not_served = error.status == Some(http::StatusCode::NOT_IMPLEMENTED.as_u16());
    let is_final = has_never_arrived || is_not_served || is_too_long(error);
    error.setback().filter(|_| !is_final)
}

fn is_too_long(error: &RequestError) -> bool {
    let is_rate_limit = matches!(error.setback(), Some(Setback::RateLimit { .. }));
    let says_so = error.status == Some(CONTENT_TOO_LARGE) || error.mentions_any(&TOO_LONG_PHRASES);
    says_so && !is_rate_limit
}

/// Returns the vectors in the order of the texts, if there are `count` usable ones of one length.
fn vectors_in(body: &Value, count: usize) -> Option<Vec<Vec<f32>>> {
    let mut items = Vec::<Item>::deserialize(&body["data"]).ok()?;
    items.sort_by_key(|item| item.index);

    let length = items.first()?.embedding.len();
    let is_usable = |item: &Item| {
        item.embedding.len() == length && item.embedding.iter().all(|value| value.is_finite())
    };
    let is_whole = items.len() == count && length > 0 && items.iter().all(is_usable);
    is_whole.then(|| items.into_iter().map(|item| item.embedding).collect())
}

/// `reported` is the `usage` of a response. What it lacks is estimated.
fn usage_of(endpoint: &Endpoint, texts: &[&str], reported: &Value) -> Usage {
    let counted_tokens = [&reported["prompt_tokens"], &reported["total_tokens"]]
        .into_iter()
        .filter_map(Value::as_u64)
        .find(|tokens| *tokens > 0);
    let byte_count = texts.iter().map(|text| text.len()).sum();
    let input_tokens = counted_tokens.unwrap_or(estimate_tokens(byte_count));

    let reported_cost = reported["cost"].as_f64().filter(|cost| *cost >= 0.0);
    // Without this, a server of the user's own would make a whole run's cost unknown.
    let cost_of_own_server = (!endpoint.is_likely_paid()).then_some(0.0);
    let cost_usd = reported_cost
        .or(endpoint.facts.input_cost_usd(input_tokens))
        .or(cost_of_own_server);
    Usage {
        input_tokens,
        cost_usd,
        ..Usage::default()
    }
}

fn unusable_answer_error(endpoint: &Endpoint) -> anyhow::Error {
    FailureKind::External.error(
        format!(
            "{} did not answer with one vector for each text",
            endpoint.name()
        ),
        format!("Check that {} serves /embeddings.", endpoint.base_url),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vectors_are_put_in_order_and_an_odd_answer_gives_none() {
        let answer = json!({"data": [{"index": 1, "embedding": [3, 4]}, {"embedding": [1, 2.5]}]});
        assert_eq!(
            vectors_in(&answer, 2),
            Some(vec![vec![1.0, 2.5], vec![3.0, 4.0]])
        );

        for data in [
            json!(null),
            json!([]),
            json!([{"embedding": [1]}]),
            json!([{"embedding": []}, {"embedding": []}]),
            json!([{"embedding": [1]}, {"embedding": [1, 2]}]),
            json!([{"embedding": [1]}, {"embedding": [null]}]),
            json!([{"embedding": [1]}, {"embedding": [1e300]}]),
            json!([{"embedding": [1]}, {"embedding": "AACAPw=="}]),
        ] {
            assert_eq!(vectors_in(&json!({"data": data}), 2), None, "{data}");
        }
    }

    #[test]
    fn a_cost_is_the_reported_one_or_else_follows_from_the_price() {
        let million = json!({"prompt_tokens": 1_000_000});
        let with_cost = json!({"total_tokens": 9, "cost": 0.5});
        for (name, reported, tokens, cost) in [
            (
                "openai/text-embedding-3-small",
                &million,
                1_000_000,
                Some(0.02),
            ),
            ("openrouter/some/model", &with_cost, 9, Some(0.5)),
            ("openai/unlisted", &million, 1_000_000, None),
            ("ollama/all-minilm", &Value::Null, 2, Some(0.0)),
        ] {
            let mut endpoint = Endpoint::named(name);
            endpoint.base_url = "http://localhost/v1".into();
            let usage = usage_of(&endpoint, &["8 bytes."], reported);
            assert_eq!(
                (usage.input_tokens, usage.cost_usd),
                (tokens, cost),
                "{name}"
            );
        }
    }
}
