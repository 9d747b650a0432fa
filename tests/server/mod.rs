//! Tests of `patchproof serve`.

mod access;
mod api;
mod browser;
mod queue;
mod webhooks;
