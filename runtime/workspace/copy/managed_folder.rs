//! Resets a folder to known contents, whatever commands did to it, and rewrites only what differs.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use cap_std::fs::{OpenOptions, OpenOptionsExt};
use serde::{Deserialize, Serialize};

use super::layout::{Layout, ModifiedTime, Source};
use super::stamp::{Stamp, wait_for_next_clock_tick};
use crate::store;
use crate::workspace::conversion::Conversion;
use crate::workspace::entry::TreeEntry;
use crate::workspace::files::ConfinedFolder;
use crate::workspace::tree::Tree;
use crate::workspace::whole_folder::{force_remove, walk};

const PERMISSION_BITS: u32 = 0o777;
const FOLDER_PERMISSIONS: u32 = 0o755;

/// What the host remembers about a file that it wrote.
#[derive(Serialize, Deserialize)]
struct WrittenFile {
    /// This is the [`Source::fingerprint`] of the contents.
    #[serde(rename = "source")]
    source_fingerprint: String,
    /// This is the file's stamp just after it was written.
    stamp: Stamp,
}

/// What commands have done to a [`ManagedFolder`].
pub struct FolderChanges {
    /// These files are new or were touched.
    pub written: Vec<PathBuf>,
    /// The host wrote these files, and they are gone.
    pub removed: HashSet<PathBuf>,
}

/// A folder that commands write to, and that the host can reset.
///
/// The host records each file that it writes, so it can tell whether a command has touched the file
/// since. Between runs the record is kept in a JSON file beside the folder.
pub struct ManagedFolder {
    files: ConfinedFolder,
    written_files: HashMap<PathBuf, WrittenFile>,
}

impl ManagedFolder {
    /// Opens `folder`, and creates it if it is missing.
    pub fn open(folder: &Path) -> Result<Self> {
        let written_files = read_record(folder).unwrap_or_default();
        let files = ConfinedFolder::open(&store::create_private_folder(folder)?)?;
        Ok(Self {
            files,
            written_files,
        })
    }

    pub fn files(&self) -> &ConfinedFolder {
        &self.files
    }

    /// Makes the folder hold exactly `layout`. Blobs are read from the object store of `tree`.
    pub fn reset(&mut self, tree: &Tree, mut layout: Layout) -> Result<()> {
        self.written_files
            .retain(|path, _| layout.files.contains_key(path) || layout.is_kept(path));
        self.remove_unexpected(Path::new(""), &mut layout)
            .context("cannot clean the private copy")?;

        // The layout is left with only the files that are missing from the folder.
        for (path, source) in &layout.files {
            self.write(tree, path, source)
                .with_context(|| format!("cannot check out {}", path.display()))?;
        }
        wait_for_next_clock_tick();
        Ok(())
    }

    /// Puts only `paths` back as they are in `tree`, and removes those that `tree` lacks.
    pub fn restore(&mut self, tree: &Tree, paths: &[PathBuf]) -> Result<()> {
        for path in paths {
            let entry = tree.entry(path);

            // If a command replaced a folder on the way with a link, removing `path` would follow
            // that link. So the link itself is removed, and only if the file has to be written.
            let obstacle = self.first_non_folder(path);
            if obstacle == *path || entry.is_some() {
                force_remove(&self.files.root().join(obstacle))?;
            }

            if let Some(entry) = entry {
                self.write(tree, path, &Source::in_tree(tree, path, entry))?;
            }
        }
        wait_for_next_clock_tick();
        Ok(())
    }

    /// Sets the modification times of some files. The folder must just have been reset.
    pub fn set_modified_times(&mut self, times: &[(PathBuf, SystemTime)]) -> Result<()> {
        for (path, time) in times {
            let Some(written_file) = self.written_files.get_mut(path) else {
                continue;
            };
            let absolute_path = self.files.root().join(path);
            let metadata = fs::symlink_metadata(&absolute_path)?;
            if metadata.is_file() && metadata.modified()? != *time {
                let file = File::open(absolute_path)?;
                file.set_modified(*time)?;
                written_file.stamp = Stamp::of(&file.metadata()?);
            }
        }
        wait_for_next_clock_tick();
        Ok(())
    }

    /// Whether the host wrote `path` from `source`, and nothing has touched it since. `metadata` is
    /// the file's current metadata.
    pub fn is_untouched(&self, path: &Path, source: &Source, metadata: &Metadata) -> bool {
        let Some(written_file) = self.written_files.get(path) else {
            return false;
        };
        written_file.stamp == Stamp::of(metadata)
            && written_file.source_fingerprint == source.fingerprint()
    }

    /// Whether the host wrote `path`, whatever has happened to it since.
    pub fn has_written(&self, path: &Path) -> bool {
        self.written_files.contains_key(path)
    }

    /// Returns what commands have done to the folder since it was last reset.
    pub fn changes(&self) -> io::Result<FolderChanges> {
        let mut changes = FolderChanges {
            written: Vec::new(),
            removed: self.written_files.keys().cloned().collect(),
        };
        for (path, metadata) in walk(self.files.root())? {
            changes.removed.remove(&path);
            let written_file = self.written_files.get(&path);
            if written_file.is_none_or(|file| file.stamp != Stamp::of(&metadata)) {
                changes.written.push(path);
            }
        }
        Ok(changes)
    }

    /// Returns the shortest start of `path` that is not a real folder, or else all of `path`.
    fn first_non_folder(&self, path: &Path) -> PathBuf {
        let mut prefix = PathBuf::new();
        for component in path {
            prefix.push(component);
            let metadata = self.files.handle.symlink_metadata(&prefix);
            if !metadata.is_ok_and(|metadata| metadata.is_dir()) {
                break;
            }
        }
        prefix
    }

    /// Removes everything under `folder` that is not as `layout` says. Each file that is already
    /// correct is taken out of `layout.files`.
    fn remove_unexpected(&self, folder: &Path, layout: &mut Layout) -> io::Result<()> {
        let absolute_folder = self.files.root().join(folder);
        let permissions = fs::symlink_metadata(&absolute_folder)?.mode() & PERMISSION_BITS;
        if permissions != FOLDER_PERMISSIONS {
            fs::set_permissions(&absolute_folder, Permissions::from_mode(FOLDER_PERMISSIONS))?;
        }

        for entry in fs::read_dir(absolute_folder)? {
            let entry = entry?;
            let path = folder.join(entry.file_name());
            let metadata = entry.metadata()?;

            if metadata.is_dir() && layout.kept_folders.contains(&path) {
                continue;
            }
            if metadata.is_dir() && layout.folders.contains(&path) {
                self.remove_unexpected(&path, layout)?;
            } else if let Some(source) = layout.files.get(&path)
                && self.is_untouched(&path, source, &metadata)
            {
                layout.files.remove(&path);
            } else {
                force_remove(&entry.path())?;
            }
        }
        Ok(())
    }

    /// Creates `path`, which must not exist, from `source`, and records that it did.
    fn write(&mut self, tree: &Tree, path: &Path, source: &Source) -> Result<()> {
        let folder = path.parent().context("no folder")?;
        self.files.handle.create_dir_all(folder)?;

        match source {
            Source::Blob(entry, conversion) => self.write_blob(tree, path, *entry, conversion)?,
            Source::Original {
                path: original,
                metadata,
                time,
            } => self.copy_original(path, original, metadata, *time)?,
        }

        let metadata = fs::symlink_metadata(self.files.root().join(path))?;
        let written_file = WrittenFile {
            source_fingerprint: source.fingerprint(),
            stamp: Stamp::of(&metadata),
        };
        self.written_files.insert(path.to_owned(), written_file);
        Ok(())
    }

    fn write_blob(
        &self,
        tree: &Tree,
        path: &Path,
        entry: TreeEntry,
        conversion: &Conversion,
    ) -> Result<()> {
        if entry.mode == TreeEntry::LINK {
            let target = tree.contents(entry)?;
            let target = OsStr::from_bytes(&target);
            self.files.handle.symlink_contents(target, path)?;
        } else {
            let mut file = self.create_file(path, entry.mode)?;
            file.write_all(&conversion.check_out(entry.blob, tree.contents(entry)?))?;
        }
        Ok(())
    }

    fn copy_original(
        &self,
        path: &Path,
        original: &Path,
        metadata: &Metadata,
        time: ModifiedTime,
    ) -> io::Result<()> {
        if metadata.is_dir() {
            return self.files.handle.create_dir(path);
        }
        if metadata.is_symlink() {
            let target = fs::read_link(original)?;
            return self.files.handle.symlink_contents(target, path);
        }

        let mut file = self.create_file(path, metadata.mode())?;
        io::copy(&mut File::open(original)?, &mut file)?;
        if time == ModifiedTime::Original {
            file.set_modified(metadata.modified()?)?;
        }
        Ok(())
    }

    /// Creates a file for writing. Fails if anything is at `path`, so no link there is followed.
    fn create_file(&self, path: &Path, mode: u32) -> io::Result<File> {
        let mut options = OpenOptions::new();
        options
            .write(true)
            .create_new(true)
            .mode(mode & PERMISSION_BITS);
        let file = self.files.handle.open_with(path, &options)?;
        Ok(file.into_std())
    }
}

impl Drop for ManagedFolder {
    /// Saves the record of written files. A failure only costs the next run time, because without
    /// the record it counts every file as touched and writes it again.
    fn drop(&mut self) {
        // JSON keys must be text, and one path that is not would lose the whole record.
        self.written_files.retain(|path, _| path.to_str().is_some());
        if let Ok(json) = serde_json::to_vec(&self.written_files) {
            let _ = store::write_atomically(&record_path(self.files.root()), &json);
        }
    }
}

fn read_record(folder: &Path) -> Option<HashMap<PathBuf, WrittenFile>> {
    let json = fs::read(record_path(folder)).ok()?;
    serde_json::from_slice(&json).ok()
}

fn record_path(folder: &Path) -> PathBuf {
    folder.with_extension("json")
}
