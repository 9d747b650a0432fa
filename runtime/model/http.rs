//! Reading a provider's HTTP response, whether it is a stream, one JSON body or an error.

use reqwest::header::HeaderMap;
use reqwest::{RequestBuilder, Response};
use serde_json::Value;

use super::assembler::Assembler;
use super::request_error::{RequestError, find_error};
use super::sse;
use crate::network::retry_after;

const MAX_RESPONSE_BYTES: usize = 64 << 20;

/// Sends `request`, and passes the response to `assembler` as it arrives.
pub async fn feed_response(
    request: RequestBuilder,
    assembler: &mut dyn Assembler,
) -> Result<(), RequestError> {
    let mut response = request.send().await.map_err(RequestError::from_http)?;
    // We ask for a stream, but errors come as one JSON body, and so do some servers' replies.
    let content_type = header(response.headers(), "content-type").unwrap_or_default();
    if !response.status().is_success() || content_type.contains("json") {
        assembler.push_body(&read_json(response).await?);
        return Ok(());
    }

    let mut decoder = sse::Decoder::default();
    read_chunks(&mut response, |chunk| {
        let events = decoder.push(chunk);
        events
            .iter()
            .try_for_each(|data| assembler.push_event(data))
    })
    .await
}

/// Reads a response that is not streamed. It fails if the status or the body reports an error, and
/// returns null for a body that is not JSON.
pub async fn read_json(mut response: Response) -> Result<Value, RequestError> {
    let mut body = Vec::new();
    let reading = read_chunks(&mut response, |chunk| {
        body.extend(chunk);
        Ok(())
    })
    .await;

    let status = response.status();
    let is_cut_short = reading.as_ref().is_err_and(|error| error.is_transient);
    if status.is_success() {
        reading?;
        let json: Value = serde_json::from_slice(&body).unwrap_or_default();
        if find_error(json.get(0).unwrap_or(&json)).is_none() {
            return Ok(json);
        }
    }

    let error_status = (!status.is_success()).then_some(status.as_u16());
    let mut error = RequestError::from_body(error_status, &String::from_utf8_lossy(&body));
    error.retry_after = retry_after(response.headers()).or(error.retry_after);
    // The rest of the body may say how to recover, and a retry will show it.
    error.is_transient |= is_cut_short;
    // A provider that says whether to retry knows better than we can guess.
    match header(response.headers(), "x-should-retry") {
        Some("true") => error.is_transient = true,
        Some("false") => error.is_transient = false,
        _ => {}
    }
    Err(error)
}

async fn read_chunks(
    response: &mut Response,
    mut take: impl FnMut(&[u8]) -> Result<(), RequestError>,
) -> Result<(), RequestError> {
    let mut received_bytes = 0;
    while let Some(chunk) = response.chunk().await.map_err(RequestError::from_http)? {
        received_bytes += chunk.len();
        if received_bytes > MAX_RESPONSE_BYTES {
            return Err(RequestError::endless_response());
        }
        take(&chunk)?;
    }
    Ok(())
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
