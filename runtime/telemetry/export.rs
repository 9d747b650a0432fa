//! Posts a trace to the collector, by OTLP over HTTP.

use std::time::Duration;

use anyhow::{Result, ensure};
use prost::Message;
use serde_json::json;

use super::otlp::{ExportRequest, Resource, ResourceSpans, ScopeSpans, Span, attributes};
use super::spans::spans_of;
use crate::config::Collector;
use crate::network::{Network, send_with_retries};
use crate::run::{Event, JournalEntry, Run};

const MAX_RESPONSE_BYTES: usize = 1 << 20;
/// This covers the retries too.
const EXPORT_TIMEOUT: Duration = Duration::from_secs(5);

/// Sends the trace of a run that has just finished, if a collector is set.
///
/// A failure is only logged, as it says nothing about the run.
pub fn export_trace(run: &Run) {
    if let Some(collector) = &run.settings.collector
        && let Err(error) = try_export(run, collector)
    {
        tracing::warn!("The trace was not sent: {error:#}");
    }
}

fn try_export(run: &Run, collector: &Collector) -> Result<()> {
    let journal = JournalEntry::read_all(&run.stored())?;
    let entries = unsent_entries(&journal);
    // Resuming a run that has ended only repeats its last event.
    if entries.len() < 2 {
        return Ok(());
    }
    post(&run.network, collector, spans_of(run.id(), entries))
}

/// Skips the entries up to any earlier `Finished` event, as they were sent then.
fn unsent_entries(journal: &[JournalEntry]) -> &[JournalEntry] {
    let before_last = &journal[..journal.len().saturating_sub(1)];
    let earlier_end = before_last
        .iter()
        .rposition(|entry| matches!(entry.event, Event::Finished { .. }));
    match earlier_end {
        Some(index) => &journal[index + 1..],
        None => journal,
    }
}

fn post(network: &Network, collector: &Collector, spans: Vec<Span>) -> Result<()> {
    let resource = Resource {
        attributes: attributes(&json!({
            "service.name": collector.service_name,
            "service.version": env!("CARGO_PKG_VERSION"),
        })),
    };
    let message = ExportRequest {
        resource_spans: vec![ResourceSpans {
            resource: Some(resource),
            scope_spans: vec![ScopeSpans { spans }],
        }],
    };

    let body = message.encode_to_vec();
    let network = network.with_time_limit(EXPORT_TIMEOUT);
    let response = send_with_retries(&network, MAX_RESPONSE_BYTES, |client| {
        let mut request = client
            .post(&collector.url)
            .header("content-type", "application/x-protobuf")
            .body(body.clone());
        for (name, value) in &collector.headers {
            request = request.header(name, value.expose());
        }
        request
    })?;
    let status = response.status;
    ensure!(status.is_success(), "the collector answered {status}");
    Ok(())
}
