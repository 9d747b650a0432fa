//! Keeps the vectors of semantic search in pgvector, where all of a fleet's workers find them.
//!
//! A query is compared with every passage of one tree. An index for approximate search would not
//! help, as it would mostly find the passages of other trees.

use anyhow::Result;

use super::database::Postgres;
use crate::network::Network;
use crate::secret::Secret;
use crate::store::vectors::{FileVectors, MatchesByBlob, PassageMatch, Vector, VectorStore};
use crate::store::{RecordKey, sql};

const MIGRATIONS: [&str; 1] = [include_str!("../vectors-1.sql")];
const MAX_UNUSED_DAYS: i32 = 90;

/// A file with no passages gives one row of nulls.
const COMPARE: &str = "
    SELECT blob, start_line, end_line, 1 - (embedding <=> $3::text::vector)
    FROM patchproof_vectors LEFT JOIN
        unnest(start_lines, end_lines, embeddings) AS passage (start_line, end_line, embedding) ON true
    WHERE model = $1 AND blob = ANY($2)";
/// Rows that another worker is changing are passed over, so that no two can wait for each other.
const MARK_AS_USED: &str = "
    UPDATE patchproof_vectors SET used = current_date WHERE (model, blob) IN (
        SELECT model, blob FROM patchproof_vectors
        WHERE model = $1 AND blob = ANY($2) AND used < current_date FOR UPDATE SKIP LOCKED)";
const REMOVE_UNUSED: &str = "
    DELETE FROM patchproof_vectors WHERE (model, blob) IN (
        SELECT model, blob FROM patchproof_vectors
        WHERE used < current_date - $1::integer LIMIT 1000 FOR UPDATE SKIP LOCKED)";
const ADD: &str = "
    INSERT INTO patchproof_vectors VALUES ($1, $2, $3, $4, $5::text[]::vector[])
    ON CONFLICT DO NOTHING";

pub struct PostgresVectors(Postgres);

impl PostgresVectors {
    /// Connects, makes the table if it is missing, and removes some vectors that nobody uses.
    pub fn open(url: &Secret, network: &Network) -> Result<Self> {
        let database = Postgres::connect(url, network)?;
        sql::migrate(&database, "vectors", &MIGRATIONS)?;
        database.query(REMOVE_UNUSED, &[&MAX_UNUSED_DAYS])?;
        Ok(Self(database))
    }
}

impl VectorStore for PostgresVectors {
    fn compare(
        &mut self,
        model_key: &str,
        query: &Vector,
        blobs: &[RecordKey],
    ) -> Result<MatchesByBlob> {
        let blobs: Vec<&[u8]> = blobs.iter().map(RecordKey::as_slice).collect();
        self.0.query(MARK_AS_USED, &[&model_key, &blobs])?;

        let mut matches = MatchesByBlob::new();
        for row in self
            .0
            .query(COMPARE, &[&model_key, &blobs, &as_text(query)])?
        {
            let blob = RecordKey::try_from(row.try_get::<_, &[u8]>(0)?)?;
            let passages = matches.entry(blob).or_default();
            let Some(cosine) = row.try_get::<_, Option<f64>>(3)? else {
                continue;
            };
            // pgvector gives no number for a vector of zeros.
            let similarity = if cosine.is_nan() { 0.0 } else { cosine as f32 };

            let start_line = usize::try_from(row.try_get::<_, i64>(1)?)?;
            let end_line = usize::try_from(row.try_get::<_, i64>(2)?)?;
            passages.push(PassageMatch {
                lines: start_line..=end_line,
                similarity,
            });
        }
        Ok(matches)
    }

    fn add(&mut self, model_key: &str, files: &[FileVectors]) -> Result<()> {
        for (blob, passages) in files {
            let mut start_lines = Vec::new();
            let mut end_lines = Vec::new();
            let mut vectors = Vec::new();
            for passage in passages {
                start_lines.push(i64::try_from(*passage.lines.start())?);
                end_lines.push(i64::try_from(*passage.lines.end())?);
                vectors.push(as_text(&passage.vector));
            }
            let blob = blob.as_slice();
            self.0.query(
                ADD,
                &[&model_key, &blob, &start_lines, &end_lines, &vectors],
            )?;
        }
        Ok(())
    }
}

/// pgvector reads a vector in the form `[1, 2, 3]`.
fn as_text(vector: &Vector) -> String {
    format!("{:?}", vector.0)
}
