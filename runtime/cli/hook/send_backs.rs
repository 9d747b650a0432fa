//! Counts how often an agent has been sent back in a row, so that it can always stop in the end.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::digest;
use crate::store::{create_private_folder, write_atomically};

const MAX_SEND_BACKS: u32 = 3;

#[derive(Default, Serialize, Deserialize)]
struct Record {
    count: u32,
    /// The agent was last sent back with this working tree.
    tree_id: String,
}

/// The count for one clone, which is kept in the cache.
pub(super) struct SendBacks {
    folder: PathBuf,
    file_name: String,
}

impl SendBacks {
    pub fn new(cache: &Path, clone: &Path) -> Self {
        Self {
            folder: cache.join("hooks"),
            file_name: digest::sha256_hex([clone.as_os_str().as_encoded_bytes()]),
        }
    }

    /// Begins a new count, as the agent stops.
    pub fn reset(&self) -> Result<()> {
        self.write(&Record::default())
    }

    /// Counts one more, and returns false instead if the agent should be left to stop.
    ///
    /// That is so after the last allowed one, and if the agent has changed nothing since the one
    /// before. It is also so if the agent has been sent back and the count is lost.
    pub fn add(&self, tree_id: &str, follows_send_back: Option<bool>) -> Result<bool> {
        let record = match (follows_send_back, self.read()) {
            (Some(true), None) => return Ok(false),
            (Some(false), _) | (None, None) => Record::default(),
            (_, Some(record)) => record,
        };
        if record.count >= MAX_SEND_BACKS || record.tree_id == tree_id {
            // Only an agent that does not say when its turn begins needs the count reset here.
            if follows_send_back.is_none() {
                self.reset()?;
            }
            return Ok(false);
        }
        self.write(&Record {
            count: record.count + 1,
            tree_id: tree_id.to_owned(),
        })?;
        Ok(true)
    }

    fn read(&self) -> Option<Record> {
        let bytes = fs::read(self.folder.join(&self.file_name)).ok()?;
        serde_json::from_slice(&bytes).ok()
    }

    fn write(&self, record: &Record) -> Result<()> {
        let path = create_private_folder(&self.folder)?.join(&self.file_name);
        write_atomically(&path, &serde_json::to_vec(record)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each event is a working tree with harm in it, and whether the agent was sent back before.
    fn answers(events: &[(&str, Option<bool>)]) -> Vec<bool> {
        let cache = tempfile::tempdir().unwrap();
        let send_backs = SendBacks::new(cache.path(), Path::new("clone"));
        let answer = |&(tree, follows): &(&str, _)| send_backs.add(tree, follows).unwrap();
        events.iter().map(answer).collect()
    }

    #[test]
    fn an_agent_that_keeps_trying_is_sent_back_three_times_in_each_turn() {
        let first = Some(false);
        let again = Some(true);
        let events = [
            ("a", first),
            ("b", again),
            ("c", again),
            ("d", again),
            ("e", again),
            ("e", first),
        ];
        assert_eq!(answers(&events), [true, true, true, false, false, true]);
    }

    #[test]
    fn an_agent_may_stop_if_it_changes_nothing_or_the_count_is_lost() {
        assert_eq!(
            answers(&[("a", Some(false)), ("a", Some(true))]),
            [true, false]
        );
        assert_eq!(
            answers(&[("a", None), ("a", None), ("a", None)]),
            [true, false, true]
        );
        assert_eq!(answers(&[("a", Some(true))]), [false]);
    }
}
