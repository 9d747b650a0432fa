//! Stores runs' journals and files in PostgreSQL, where every machine of a fleet can read them.

use anyhow::Result;

use super::database::Postgres;
use super::writer::{LeasedWriter, TurnWriter};
use crate::network::Interrupt;
use crate::store::{Archive, RunWriter};

/// The archive of a fleet's runs, as one process sees it.
pub struct PostgresArchive {
    pub database: Postgres,
    /// This identifies the start of the run that this process writes to.
    pub turn: i64,
    /// This is raised when a write finds that a later turn has taken the run over.
    pub taken_over: Interrupt,
}

impl Archive for PostgresArchive {
    fn is_held(&self, run_id: &str) -> Result<Option<bool>> {
        let statement = "SELECT held_until > now() FROM patchproof_journals WHERE run_id = $1";
        self.database.query_value(statement, &[&run_id])
    }

    fn lines_from(&self, run_id: &str, position: u64) -> Result<Vec<(u64, Vec<u8>)>> {
        let statement = "SELECT number, line FROM patchproof_events \
            WHERE run_id = $1 AND number > $2 ORDER BY number";
        let position = i64::try_from(position).unwrap_or(i64::MAX);

        let mut lines = Vec::new();
        for row in self.database.query(statement, &[&run_id, &position])? {
            // Lines are numbered from 1, so a line's number is the position of the line after it.
            let number: i64 = row.try_get(0)?;
            let line: &str = row.try_get(1)?;
            lines.push((number.cast_unsigned(), line.into()));
        }
        Ok(lines)
    }

    fn read_file(&self, run_id: &str, name: &str) -> Result<Option<Vec<u8>>> {
        let statement = "SELECT contents FROM patchproof_files WHERE run_id = $1 AND name = $2";
        self.database.query_value(statement, &[&run_id, &name])
    }

    fn hold(&self, run_id: &str) -> Result<Box<dyn RunWriter>> {
        let writer = TurnWriter {
            database: self.database.clone(),
            run_id: run_id.to_owned(),
            turn: self.turn,
            taken_over: self.taken_over.clone(),
        };
        Ok(Box::new(LeasedWriter::acquire(writer)?))
    }
}
