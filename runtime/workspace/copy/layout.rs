//! Describes which files a folder should hold, and where the contents of each come from.

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::workspace::conversion::Conversion;
use crate::workspace::entry::TreeEntry;
use crate::workspace::tree::Tree;
use crate::workspace::whole_folder::walk;

/// The modification time that a file gets when it is copied from a layer.
#[derive(Clone, Copy, PartialEq)]
pub enum ModifiedTime {
    Now,
    /// The copy gets the time of the file in the layer. Build tools then rebuild it if a source
    /// file has been written since.
    Original,
}

/// Where a file's contents come from.
pub enum Source {
    /// The file is part of a tree, so its contents are in the object store.
    Blob(TreeEntry, Conversion),
    /// The file is a copy of the file, link or empty folder at `path`, in one of the slot's layers.
    Original {
        path: PathBuf,
        metadata: Metadata,
        time: ModifiedTime,
    },
}

impl Source {
    /// Returns the source of the file that has `entry` at `path` in `tree`.
    pub fn in_tree(tree: &Tree, path: &Path, entry: TreeEntry) -> Self {
        Self::Blob(entry, tree.conversion(path))
    }

    /// Returns a short text that changes whenever the source's contents or mode do.
    pub fn fingerprint(&self) -> String {
        match self {
            Self::Blob(entry, conversion) if conversion.is_none() => {
                format!("{:o} {}", entry.mode, entry.blob)
            }
            Self::Blob(entry, conversion) => format!("{entry:?} {conversion:?}"),
            Self::Original { metadata, .. } => format!(
                "{} {}.{}",
                metadata.ino(),
                metadata.ctime(),
                metadata.ctime_nsec()
            ),
        }
    }
}

/// The complete contents that a folder should have. All paths start from that folder.
#[derive(Default)]
pub struct Layout {
    pub files: HashMap<PathBuf, Source>,
    /// These are all the folders above `files`.
    pub folders: HashSet<PathBuf>,
    /// These folders are left as they are, with whatever is in them.
    pub kept_folders: HashSet<PathBuf>,
    /// The layers that are added from now on do not supply these files.
    pub hidden_files: HashSet<PathBuf>,
}

impl Layout {
    /// Leaves `folder` as it is. Call this before adding any layer.
    pub fn keep_folder(&mut self, folder: &Path) {
        let folders_above = folder.ancestors().skip(1).map(Path::to_owned);
        self.folders.extend(folders_above);
        self.kept_folders.insert(folder.to_owned());
    }

    /// Adds everything in the folder `layer`, below the files that were added earlier.
    pub fn add_layer(&mut self, layer: &Path, time: ModifiedTime) -> io::Result<()> {
        for (path, metadata) in walk(layer)? {
            if self.hidden_files.contains(&path) || self.is_kept(&path) {
                continue;
            }
            let source = Source::Original {
                path: layer.join(&path),
                metadata,
                time,
            };
            self.add(path, source);
        }
        Ok(())
    }

    /// Returns whether `path` lies in a folder that is left as it is.
    pub fn is_kept(&self, path: &Path) -> bool {
        self.kept_folders
            .iter()
            .any(|folder| path.starts_with(folder))
    }

    /// Adds a file, unless it clashes with a file or a folder that was added earlier.
    pub fn add(&mut self, path: PathBuf, source: Source) {
        if self.folders.contains(&path) {
            return;
        }
        let is_at_or_under_a_file = path.ancestors().any(|part| self.files.contains_key(part));
        if is_at_or_under_a_file {
            return;
        }

        for folder in path.ancestors().skip(1) {
            let is_new = self.folders.insert(folder.to_owned());
            if !is_new {
                // The folders above this one were added along with it.
                break;
            }
        }
        self.files.insert(path, source);
    }
}
