//! Tests of `patchproof serve`.

mod access;
mod api;
mod dashboard;
mod queue;
mod webhooks;
