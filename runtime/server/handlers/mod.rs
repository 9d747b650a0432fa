//! The functions that answer requests, with the types of their bodies.
//!
//! A handler of the REST API has a `utoipa::path` attribute, from which the OpenAPI document is
//! derived. The doc comments on a `ToSchema` or `IntoParams` type appear in that document too.

pub mod dashboard;
mod decision_terms;
pub mod decisions;
pub mod events;
pub mod health;
pub mod login;
pub mod metrics;
pub mod new_run;
pub mod patches;
pub mod runs;
pub mod summary;
pub mod webhook;
