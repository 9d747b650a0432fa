//! A run's journal as server-sent events, from its start or from `Last-Event-ID` until the run is done.

use std::convert::Infallible;
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};

use super::reply::{Refusal, Reply, blocking, header};
use super::{Service, Shared};
use crate::run::JournalEntry;
use crate::store::ledger;

const INTERVAL: Duration = Duration::from_millis(200);

/// The events from `position` on, and where to go on, unless they are the last.
fn news(
    service: &Service,
    run_id: &str,
    position: u64,
) -> Result<(Vec<Event>, Option<u64>), Refusal> {
    let Some(stored) = service.stored(run_id) else {
        return Ok((Vec::new(), None));
    };
    // Asked first, so that nothing can be written between the last read and the end.
    let is_awaited = service
        .foreman
        .ledger
        .get(run_id)?
        .is_some_and(|entry| entry.origin != "cli" && entry.state != ledger::QueueState::Done);
    let goes_on = is_awaited || stored.is_running();
    let found = stored.events_from(position)?;
    let next = found.last().map_or(position, |(next, _)| *next);
    let events = found.into_iter().map(|(next, event)| {
        Event::default()
            .id(next.to_string())
            .data(JournalEntry::parse(event).to_public_json().to_string())
    });
    Ok((
        events
            .chain((!goes_on).then(|| Event::default().event("end").data("{}")))
            .collect(),
        goes_on.then_some(next),
    ))
}

pub async fn stream(
    State(service): Shared,
    Path(run_id): Path<String>,
    headers: HeaderMap,
) -> Reply {
    let (own, id) = (service.clone(), run_id.clone());
    blocking(move || own.find(&id).map(drop)).await?;
    let start = header(&headers, "last-event-id")
        .and_then(|id| id.parse().ok())
        .unwrap_or(0);
    let batches = stream::unfold(Some(start), move |position| {
        let (service, run_id) = (service.clone(), run_id.clone());
        async move {
            let position = position?;
            let (events, next) = blocking(move || news(&service, &run_id, position))
                .await
                .ok()?;
            if events.is_empty() {
                tokio::time::sleep(INTERVAL).await;
            }
            Some((stream::iter(events), next))
        }
    });
    Ok(Sse::new(batches.flatten().map(Ok::<_, Infallible>))
        .keep_alive(KeepAlive::default())
        .into_response())
}
