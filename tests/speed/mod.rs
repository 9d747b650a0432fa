//! Tests that what saves time is wired in, and changes no verdict. None of them measures time.

mod cache_limit;
mod compiled_code;
mod early_runs;
mod observations;
mod related_scope;
mod stored_evidence;
