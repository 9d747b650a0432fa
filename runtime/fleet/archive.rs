//! Journals and their files in PostgreSQL.
//!
//! A worker that seems dead may only be slow, so no lock could be waited for. A later start takes the run over
//! instead. From then on the earlier one can write nothing, and as a push is stored before it is made, push nothing.

use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use tokio_postgres::types::ToSql;

use super::postgres::Postgres;
use crate::network::Interrupt;
use crate::store::{Archive, RunWriter};

const RENEWAL: Duration = Duration::from_secs(2);
const LEASE_SECONDS: f64 = 10.0;
const TAKEN_OVER: &str = "another worker has taken the run over";

#[derive(Clone)]
pub struct SharedArchive {
    pub database: Postgres,
    pub turn: i64,
    /// Raised when a later turn has taken over.
    pub superseded: Interrupt,
}

#[derive(Clone)]
struct Writer {
    archive: SharedArchive,
    run_id: String,
}

struct Lease {
    writer: Writer,
    /// The thread that renews it ends when the sender is dropped.
    renewer: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Archive for SharedArchive {
    fn is_held(&self, run_id: &str) -> Result<Option<bool>> {
        let rows = self.database.query(
            "SELECT held_until > now() FROM patchproof_journals WHERE run_id = $1",
            &[&run_id],
        )?;
        Ok(rows.first().map(|row| row.try_get(0)).transpose()?)
    }

    fn lines_from(&self, run_id: &str, position: u64) -> Result<Vec<(u64, Vec<u8>)>> {
        let statement = "SELECT number, line FROM patchproof_events WHERE run_id = $1 AND number > $2 ORDER BY number";
        let rows = self.database.query(
            statement,
            &[&run_id, &i64::try_from(position).unwrap_or(i64::MAX)],
        )?;
        rows.iter()
            .map(|row| {
                Ok((
                    row.try_get::<_, i64>(0)?.cast_unsigned(),
                    row.try_get::<_, &str>(1)?.into(),
                ))
            })
            .collect()
    }

    fn kept(&self, run_id: &str, name: &str) -> Result<Option<Vec<u8>>> {
        let statement = "SELECT contents FROM patchproof_files WHERE run_id = $1 AND name = $2";
        Ok(self
            .database
            .query(statement, &[&run_id, &name])?
            .first()
            .map(|row| row.try_get(0))
            .transpose()?)
    }

    fn hold(&self, run_id: &str) -> Result<Box<dyn RunWriter>> {
        let statement = "INSERT INTO patchproof_journals AS old VALUES ($1, $2, now() + make_interval(secs => $3))
            ON CONFLICT (run_id) DO UPDATE SET turn = $2, held_until = excluded.held_until WHERE old.turn <= $2 RETURNING 1";
        ensure!(
            !self
                .database
                .query(statement, &[&run_id, &self.turn, &LEASE_SECONDS])?
                .is_empty(),
            TAKEN_OVER
        );
        let (writer, (sender, released)) = (
            Writer {
                archive: self.clone(),
                run_id: run_id.to_owned(),
            },
            mpsc::channel(),
        );
        let own = writer.clone();
        let thread = std::thread::spawn(move || {
            while released.recv_timeout(RENEWAL) == Err(RecvTimeoutError::Timeout) {
                own.hold_for(LEASE_SECONDS);
            }
            own.hold_for(0.0);
        });
        Ok(Box::new(Lease {
            writer,
            renewer: Some((sender, thread)),
        }))
    }
}

impl Writer {
    /// `statement` has the run as `$1` and the turn as `$2`, and gives a row if that is still the run's turn.
    fn write(&self, statement: &str, more: &[&(dyn ToSql + Sync)]) -> Result<()> {
        let parameters = [
            &[&self.run_id as &(dyn ToSql + Sync), &self.archive.turn],
            more,
        ]
        .concat();
        if self
            .archive
            .database
            .query(statement, &parameters)?
            .is_empty()
        {
            self.archive.superseded.raise();
            bail!(TAKEN_OVER);
        }
        Ok(())
    }

    /// The lease only shows others that the run is going on, so a failure costs nothing.
    fn hold_for(&self, seconds: f64) {
        let statement =
            "UPDATE patchproof_journals SET held_until = now() + make_interval(secs => $3)
            WHERE run_id = $1 AND turn = $2 RETURNING 1";
        let _ = self.write(statement, &[&seconds]);
    }
}

impl RunWriter for Lease {
    fn append(&self, line: &str) -> Result<()> {
        let statement = "WITH own AS (
                UPDATE patchproof_journals SET lines = lines + 1 WHERE run_id = $1 AND turn = $2 RETURNING run_id, lines)
            INSERT INTO patchproof_events SELECT run_id, lines, $3 FROM own RETURNING 1";
        self.writer.write(statement, &[&line])
    }

    fn keep(&self, name: &str, contents: &[u8]) -> Result<Option<PathBuf>> {
        let own = "WITH own AS (SELECT run_id FROM patchproof_journals WHERE run_id = $1 AND turn = $2 FOR SHARE)";
        let remove = ", gone AS (DELETE FROM patchproof_files WHERE run_id IN (SELECT run_id FROM own) AND name = $3)
            SELECT 1 FROM own";
        let replace = "INSERT INTO patchproof_files SELECT run_id, $3, $4 FROM own
            ON CONFLICT (run_id, name) DO UPDATE SET contents = excluded.contents RETURNING 1";
        match contents {
            [] => self.writer.write(&format!("{own} {remove}"), &[&name]),
            _ => self
                .writer
                .write(&format!("{own} {replace}"), &[&name, &contents]),
        }
        .map(|()| None)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.renewer.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}
