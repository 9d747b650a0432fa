//! Names the job of CI that a part of a recipe comes from.

use patchproof_sdk::recipes::{Source, SourceKind};

use crate::github::Job;

pub fn ci_source(job: &Job) -> Source {
    Source {
        kind: SourceKind::CiJob,
        place: job.place.clone(),
    }
}
