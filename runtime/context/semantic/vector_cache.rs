//! Chooses where vectors are kept: in a fleet's store while that works, and otherwise on disk.

use anyhow::Result;

use crate::store::RecordKey;
use crate::store::vectors::{
    DiskVectors, FileVectors, MatchesByBlob, SharedVectors, Vector, VectorStore,
};
use crate::workspace::ObjectStore;

/// Raise the number in this name when a record's layout changes.
const CACHE_FOLDER: &str = "vectors-1";

pub struct VectorCache {
    disk: DiskVectors,
    shared: Option<Box<dyn VectorStore>>,
    /// If the shared store has failed, this says so until it is taken.
    pub(super) warning: Option<String>,
}

impl VectorCache {
    pub fn open(objects: &ObjectStore, shared: Option<&SharedVectors>) -> Self {
        let mut cache = Self {
            disk: DiskVectors::new(objects.folder().join(CACHE_FOLDER)),
            shared: None,
            warning: None,
        };
        match shared.map(|open| open()).transpose() {
            Ok(store) => cache.shared = store,
            Err(error) => cache.give_up_sharing(&error),
        }
        cache
    }

    pub(super) fn compare(
        &mut self,
        model_key: &str,
        query: &Vector,
        blobs: &[RecordKey],
    ) -> Result<MatchesByBlob> {
        self.disk.blobs_in_use = blobs.to_vec();
        if let Some(shared) = &mut self.shared {
            match shared.compare(model_key, query, blobs) {
                Ok(matches) => return Ok(matches),
                Err(error) => self.give_up_sharing(&error),
            }
        }
        self.disk.compare(model_key, query, blobs)
    }

    pub(super) fn add(&mut self, model_key: &str, files: &[FileVectors]) -> Result<()> {
        if let Some(shared) = &mut self.shared {
            match shared.add(model_key, files) {
                Ok(()) => return Ok(()),
                Err(error) => self.give_up_sharing(&error),
            }
        }
        self.disk.add(model_key, files)
    }

    fn give_up_sharing(&mut self, error: &anyhow::Error) {
        self.shared = None;
        self.warning = Some(format!(
            "Vectors are kept on this machine alone: {error:#}. \
             Check POSTGRES_VEC_URL, and that its database has the extension `vector`."
        ));
    }
}
