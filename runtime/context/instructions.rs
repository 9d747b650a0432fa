//! The project's instructions for agents. Those of a folder are given once, when work first reaches it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::github::visible_text;
use crate::workspace::Tree;
use crate::{input, text};

const NAMES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const LARGEST_FILE: usize = 1 << 20;
const MOST_BYTES: usize = 16_000;

pub struct Instructions {
    /// The model cannot write its own.
    base: Tree,
    visited: HashSet<PathBuf>,
}

impl Instructions {
    pub fn new(base: &Tree) -> Self {
        Self {
            base: base.clone(),
            visited: HashSet::new(),
        }
    }

    /// For a new conversation, whose briefing has only the root's for sure.
    pub fn forget(&mut self) {
        self.visited = HashSet::from([PathBuf::new()]);
    }

    /// Those that apply to a file or a folder and have not been given yet, outermost first.
    pub fn reaching(&mut self, path: &Path) -> Vec<String> {
        let mut folders: Vec<&Path> = path
            .ancestors()
            .filter(|folder| self.visited.insert(folder.into()))
            .collect();
        folders.reverse();
        let read = |folder: &Path| {
            let mut paths = NAMES.iter().map(|name| folder.join(name));
            let (bytes, path) = paths.find_map(|path| {
                Some((
                    self.base.read(self.base.followed(&path)?, LARGEST_FILE)?,
                    path,
                ))
            })?;
            let contents = text::start(
                visible_text(&input::decode_leniently(&bytes).0).trim(),
                MOST_BYTES,
            );
            Some(format!("<file path={path:?}>\n{contents}\n</file>"))
        };
        folders.into_iter().filter_map(read).collect()
    }
}
