//! Sends a run's journal to an OpenTelemetry collector as a trace.
//!
//! A trace holds times, names and token counts. No prompt, reply or tool output is in it.

mod export;
mod otlp;
mod spans;

pub use export::export_trace;
