//! Compares what users see with the snapshots in `expected/`, so that any change of wording shows
//! in a diff.
//!
//! After a change that you intend, run these tests with `INSTA_UPDATE=always` and read the diff of
//! `expected/`.

mod compare;
mod errors;
mod help;
mod pull_request;
mod run;
mod verify;
