//! Tests `patchproof runs`, which shows, resumes, publishes and removes earlier runs.

mod clean;
mod publish;
mod resume;
mod show;
mod unfinished;
