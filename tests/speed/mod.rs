//! Tests that what saves time is wired in, and changes no verdict. None of them measures time.

mod cache_limit;
mod early_runs;
mod hangs;
mod observations;
mod python;
mod related_scope;
mod stored_evidence;
