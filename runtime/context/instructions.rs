//! Gives the model the project's instructions for agents, such as `AGENTS.md`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::github::visible_text;
use crate::workspace::Tree;
use crate::{input, text};

/// Of these files, only the first that a folder has is used.
const FILE_NAMES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_QUOTED_BYTES: usize = 16_000;

/// The project's instruction files, and a record of which ones the model has been given.
///
/// Any folder can have instructions, which apply to everything beneath it. They are given once,
/// when the work first reaches that folder.
pub struct Instructions {
    /// Instructions are read from the base, so that the model cannot write any for itself.
    base: Tree,
    visited_folders: HashSet<PathBuf>,
}

impl Instructions {
    pub fn new(base: &Tree) -> Self {
        Self {
            base: base.clone(),
            visited_folders: HashSet::new(),
        }
    }

    /// Starts over for a new conversation. Only the root's instructions still count as given,
    /// because every briefing includes them.
    pub fn reset_to_root(&mut self) {
        self.visited_folders = HashSet::from([PathBuf::new()]);
    }

    /// Returns the instructions that apply to a file or a folder and have not been given yet, the
    /// outermost first. From then on they count as given.
    pub fn take_new_for(&mut self, path: &Path) -> Vec<String> {
        let mut new_folders = Vec::new();
        for folder in path.ancestors() {
            if self.visited_folders.insert(folder.into()) {
                new_folders.push(folder);
            }
        }

        let outermost_first = new_folders.into_iter().rev();
        outermost_first
            .filter_map(|folder| self.quote_for_folder(folder))
            .collect()
    }

    fn quote_for_folder(&self, folder: &Path) -> Option<String> {
        FILE_NAMES
            .iter()
            .find_map(|name| self.quote_file(&folder.join(name)))
    }

    fn quote_file(&self, path: &Path) -> Option<String> {
        // One of the two names is often a symbolic link to the other.
        let target = self.base.follow_link(path)?;
        let bytes = self.base.read(target, MAX_FILE_BYTES)?;
        let (contents, _) = input::decode_leniently(&bytes);

        let contents = text::truncate(visible_text(&contents).trim(), MAX_QUOTED_BYTES);
        Some(format!("<file path={path:?}>\n{contents}\n</file>"))
    }
}
