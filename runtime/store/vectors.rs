//! Caches the vectors of source files by blob and model, and compares them with a query's.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::records::{RecordCache, RecordKey};

/// Vectors cost money, so those of other commits are kept for longer than other records are.
const MIN_BYTES_TO_COMPACT: usize = 128 << 20;

/// The direction of an embedding. A byte for each number takes a quarter of the space, and changes
/// a similarity by less than 0.01.
#[derive(Serialize, Deserialize)]
pub struct Vector(pub Vec<i8>);

impl Vector {
    pub fn new(embedding: &[f32]) -> Self {
        let magnitudes = embedding.iter().map(|value| value.abs());
        let largest = magnitudes.fold(f32::MIN_POSITIVE, f32::max);
        let to_byte = |value: &f32| (value / largest * f32::from(i8::MAX)).round() as i8;
        Self(embedding.iter().map(to_byte).collect())
    }

    /// Returns the direction in the middle of `vectors`.
    pub fn mean(vectors: &[Self]) -> Self {
        let mut sum = Vec::new();
        for vector in vectors {
            let length = vector.dot(vector).sqrt().max(1.0);
            sum.resize(vector.0.len(), 0.0);
            for (total, value) in sum.iter_mut().zip(&vector.0) {
                *total += f32::from(*value) / length;
            }
        }
        Self::new(&sum)
    }

    /// Returns the cosine of the angle between the two, or 0 if either has no direction.
    pub fn similarity(&self, other: &Self) -> f32 {
        let lengths = (self.dot(self) * other.dot(other)).sqrt();
        self.dot(other) / lengths.max(1.0)
    }

    fn dot(&self, other: &Self) -> f32 {
        let pairs = self.0.iter().zip(&other.0);
        let products = pairs.map(|(left, right)| i64::from(*left) * i64::from(*right));
        products.sum::<i64>() as f32
    }
}

/// The vector of some lines of a file. The order of the fields is part of the cache's format.
#[derive(Serialize, Deserialize)]
pub struct PassageVector {
    pub lines: RangeInclusive<usize>,
    pub vector: Vector,
}

impl PassageVector {
    pub fn compare(&self, query: &Vector) -> PassageMatch {
        PassageMatch {
            lines: self.lines.clone(),
            similarity: self.vector.similarity(query),
        }
    }
}

/// Says how close some lines of a file are to the query in meaning.
#[derive(Clone)]
pub struct PassageMatch {
    pub lines: RangeInclusive<usize>,
    /// This is a cosine. Each model has its own range, so it can only be compared with others.
    pub similarity: f32,
}

/// A blob, and the vectors of all its passages.
pub type FileVectors = (RecordKey, Vec<PassageVector>);
pub type MatchesByBlob = HashMap<RecordKey, Vec<PassageMatch>>;

/// A place for vectors. `model_key` stands for all that a vector depends on, besides its text.
pub trait VectorStore: Send {
    /// Compares `query` with the passages of those `blobs` that the store has.
    fn compare(
        &mut self,
        model_key: &str,
        query: &Vector,
        blobs: &[RecordKey],
    ) -> Result<MatchesByBlob>;

    /// Adds vectors for some of the blobs that the last comparison lacked.
    fn add(&mut self, model_key: &str, files: &[FileVectors]) -> Result<()>;
}

/// Opens a store that several machines share.
pub type SharedVectors = Box<dyn Fn() -> Result<Box<dyn VectorStore>> + Send + Sync>;

/// Keeps the vectors in a folder, with one file for each model.
pub struct DiskVectors {
    folder: PathBuf,
    records_by_model: HashMap<String, RecordCache>,
    /// If a file grows too large, it keeps only the vectors of these.
    pub blobs_in_use: Vec<RecordKey>,
}

impl DiskVectors {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            records_by_model: HashMap::new(),
            blobs_in_use: Vec::new(),
        }
    }

    fn records(&mut self, model_key: &str) -> &mut RecordCache {
        let entry = self.records_by_model.entry(model_key.to_owned());
        let records = entry.or_insert_with(|| RecordCache::open(self.folder.join(model_key)));
        records.min_bytes_to_compact = MIN_BYTES_TO_COMPACT;
        records
    }
}

impl VectorStore for DiskVectors {
    fn compare(
        &mut self,
        model_key: &str,
        query: &Vector,
        blobs: &[RecordKey],
    ) -> Result<MatchesByBlob> {
        let records = self.records(model_key);
        let compare_blob = |blob: &RecordKey| {
            let passages: Vec<PassageVector> = postcard::from_bytes(records.get(blob)?).ok()?;
            let matches = passages.iter().map(|passage| passage.compare(query));
            Some((*blob, matches.collect()))
        };
        Ok(blobs.iter().filter_map(compare_blob).collect())
    }

    fn add(&mut self, model_key: &str, files: &[FileVectors]) -> Result<()> {
        let blobs_in_use = self.blobs_in_use.clone();
        let records = self.records(model_key);
        for (blob, passages) in files {
            records.insert(*blob, &postcard::to_allocvec(passages)?);
        }
        records.save(blobs_in_use);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dot(left: &[f32], right: &[f32]) -> f32 {
        left.iter()
            .zip(right)
            .map(|(left, right)| left * right)
            .sum()
    }

    #[test]
    fn bytes_keep_the_similarity_of_embeddings_at_any_scale() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let length = random.usize(64..2000);
            let scale = 10.0_f32.powi(random.i32(-4..4));
            let left: Vec<f32> = (0..length).map(|_| random.f32() - 0.5).collect();
            let add_noise = |value: &f32| (value + random.f32() - 0.5) * scale;
            let right: Vec<f32> = left.iter().map(add_noise).collect();

            let exact = dot(&left, &right) / (dot(&left, &left) * dot(&right, &right)).sqrt();
            let rounded = Vector::new(&left).similarity(&Vector::new(&right));
            assert!((exact - rounded).abs() < 0.01, "seed {seed}");
        }
    }

    #[test]
    fn a_vector_of_zeros_is_like_nothing() {
        let zeros = Vector::new(&[0.0, 0.0]);
        assert_eq!(zeros.similarity(&Vector::new(&[1.0, 2.0])), 0.0);
        assert_eq!(zeros.similarity(&zeros), 0.0);
    }
}
