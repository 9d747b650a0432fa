//! Streams a run's journal as server-sent events, until the run is done.
//!
//! An event's id is the position in the journal that follows it. A client that reconnects sends
//! that id as `Last-Event-ID`, and gets only what it missed.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{Stream, StreamExt, stream};

use crate::run::JournalEntry;
use crate::server::blocking::run_blocking;
use crate::server::lookup::{find_run, stored_run};
use crate::server::reply::{Refusal, Reply};
use crate::server::request::header_text;
use crate::server::service::{Service, ServiceState};
use crate::store::ledger::QueueState;

const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// The result of one look at the journal.
#[derive(Default)]
struct Batch {
    events: Vec<Event>,
    /// This is where to continue reading. The last batch has none.
    next_position: Option<u64>,
}

#[utoipa::path(
    get,
    path = "/run/{id}/events",
    operation_id = "getEvents",
    summary = "The journal's events, live. An event named `end` closes the stream",
    params(
        ("id" = String, Path),
        ("Last-Event-ID" = Option<String>, Header, nullable = false),
    ),
    responses(
        (
            status = 200,
            description = "Each `data` is one JSON event",
            body = String,
            content_type = "text/event-stream",
        ),
        (status = 401, description = "No login or token", body = Refusal),
        (status = 404, description = "No such run", body = Refusal),
    ),
)]
pub async fn get_events(
    State(service): ServiceState,
    Path(run_id): Path<String>,
    headers: HeaderMap,
) -> Reply {
    require_run(service.clone(), run_id.clone()).await?;

    let start_position = header_text(&headers, "last-event-id")
        .and_then(|id| id.parse().ok())
        .unwrap_or(0);
    let events = follow_journal(service, run_id, start_position).map(Ok::<_, Infallible>);
    let response = Sse::new(events).keep_alive(KeepAlive::default());
    Ok(response.into_response())
}

async fn require_run(service: Arc<Service>, run_id: String) -> Result<(), Refusal> {
    run_blocking(move || find_run(&service, &run_id).map(drop)).await
}

/// Polls the journal. The stream stops without an `end` event if the journal cannot be read.
fn follow_journal(
    service: Arc<Service>,
    run_id: String,
    start_position: u64,
) -> impl Stream<Item = Event> {
    let batches = stream::unfold(Some(start_position), move |position| {
        let service = service.clone();
        let run_id = run_id.clone();
        async move {
            let position = position?;
            let batch = run_blocking(move || read_batch(&service, &run_id, position));
            let batch = batch.await.ok()?;
            if batch.events.is_empty() {
                tokio::time::sleep(POLL_INTERVAL).await;
            }
            Some((stream::iter(batch.events), batch.next_position))
        }
    });
    batches.flatten()
}

fn read_batch(service: &Service, run_id: &str, mut position: u64) -> Result<Batch, Refusal> {
    let Some(stored) = stored_run(service, run_id) else {
        return Ok(Batch::default());
    };

    // This is settled before the journal is read. Otherwise the run could write its last events
    // and end in between, and they would be lost.
    let entry = service.ledger().get(run_id)?;
    let is_unfinished_server_run =
        entry.is_some_and(|entry| entry.origin != "cli" && entry.state != QueueState::Done);
    let may_write_more = is_unfinished_server_run || stored.is_running();

    let mut events = Vec::new();
    for (position_after, line) in stored.events_from(position)? {
        position = position_after;
        let data = JournalEntry::parse(line).to_public_json().to_string();
        events.push(Event::default().id(position.to_string()).data(data));
    }
    if !may_write_more {
        events.push(Event::default().event("end").data("{}"));
    }
    Ok(Batch {
        events,
        next_position: may_write_more.then_some(position),
    })
}
