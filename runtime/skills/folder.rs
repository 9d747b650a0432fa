//! Reads a folder of files in the same way wherever it is: embedded in this executable, on disk, in
//! a git tree, or unpacked in memory.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use include_dir::Dir;

use crate::workspace::{ConfinedFolder, Tree, TreeEntry};

pub const DOCUMENT_FILE: &str = "SKILL.md";
pub const MAX_FILE_BYTES: usize = 64 << 20;
/// This limits how many files and folders are listed beneath one folder on disk.
const MAX_WALKED_ENTRIES: usize = 50_000;
/// Tools leave files and folders with these names behind. They are never part of a skill.
const IGNORED_NAMES: [&str; 4] = [".git", "node_modules", "__pycache__", "__MACOSX"];
/// Build tools put a file with this name into their output folders.
const CACHE_FOLDER_MARKER: &str = "CACHEDIR.TAG";
const OWNER_EXECUTE_BIT: u32 = 0o100;

/// A file that is held in memory.
pub struct MemoryFile {
    pub bytes: Vec<u8>,
    /// This is git's mode for the file.
    pub mode: u32,
}

/// A set of files in memory, keyed by their relative paths.
pub type MemoryFiles = BTreeMap<String, MemoryFile>;

/// The storage that holds a [`Folder`].
#[derive(Clone)]
pub enum FolderRoot {
    Embedded(&'static Dir<'static>),
    Disk(PathBuf),
    Git(Tree),
    Memory(Arc<MemoryFiles>),
}

/// A read-only view of a folder. The folder need not exist.
#[derive(Clone)]
pub struct Folder {
    root: FolderRoot,
    /// This is relative to `root`, and empty for the root itself.
    path: PathBuf,
}

impl Folder {
    /// Returns the top folder of `root`.
    pub fn new(root: FolderRoot) -> Self {
        Self {
            root,
            path: PathBuf::new(),
        }
    }

    pub fn on_disk(path: impl Into<PathBuf>) -> Self {
        Self::new(FolderRoot::Disk(path.into()))
    }

    pub fn in_memory(files: Arc<MemoryFiles>) -> Self {
        Self::new(FolderRoot::Memory(files))
    }

    /// Returns the folder at `path` beneath this one.
    pub fn join(&self, path: impl AsRef<Path>) -> Self {
        Self {
            root: self.root.clone(),
            path: self.path.join(path),
        }
    }

    /// Returns the real path of a folder on disk. For any other folder, it returns the path within
    /// its root, which is only good for messages.
    pub fn location(&self) -> PathBuf {
        match &self.root {
            FolderRoot::Disk(root) => root.join(&self.path),
            _ => self.path.clone(),
        }
    }

    /// Reads a regular file within this folder. No `..` or link can lead out of the folder.
    pub fn read(&self, relative_path: &str) -> Option<Cow<'static, [u8]>> {
        let has_parent_part = relative_path.split('/').any(|part| part == "..");
        if relative_path.starts_with('/') || has_parent_part {
            return None;
        }

        let path = self.path.join(relative_path);
        match &self.root {
            FolderRoot::Embedded(root) => Some(root.get_file(path)?.contents().into()),
            FolderRoot::Git(tree) => Some(tree.read(path, MAX_FILE_BYTES)?.into()),
            FolderRoot::Memory(files) => Some(files.get(path.to_str()?)?.bytes.clone().into()),
            FolderRoot::Disk(_) => {
                let files = ConfinedFolder::open(&self.location()).ok()?;
                let resolved_path = files.resolve(relative_path).ok()?;
                let bytes = files.read(&resolved_path, MAX_FILE_BYTES as u64).ok()?;
                Some(bytes.into())
            }
        }
    }

    /// Reads the folder's SKILL.md, whose name may be in any letter case.
    pub fn read_document(&self) -> Option<Cow<'static, [u8]>> {
        if let Some(bytes) = self.read(DOCUMENT_FILE) {
            return Some(bytes);
        }
        let mut paths = self.files().ok()?.into_keys();
        let path = paths.find(|path| path.eq_ignore_ascii_case(DOCUMENT_FILE))?;
        self.read(&path)
    }

    /// Returns the names of the folders directly inside this one.
    pub fn subfolders(&self) -> BTreeSet<String> {
        match &self.root {
            // An embedded folder is only ever listed at its top.
            FolderRoot::Embedded(root) => root
                .dirs()
                .filter_map(|folder| file_name(folder.path()))
                .collect(),
            FolderRoot::Disk(_) => {
                let Ok(entries) = fs::read_dir(self.location()) else {
                    return BTreeSet::new();
                };
                entries
                    .flatten()
                    .map(|entry| entry.path())
                    .filter(|path| path.is_dir())
                    .filter_map(|path| file_name(&path))
                    .collect()
            }
            FolderRoot::Git(_) | FolderRoot::Memory(_) => {
                let files = self.files().unwrap_or_default();
                files
                    .keys()
                    .filter_map(|path| path.split_once('/'))
                    .map(|(subfolder, _)| subfolder.to_owned())
                    .collect()
            }
        }
    }

    /// Returns the relative path and git's mode of every file beneath this folder. Links are listed
    /// but not followed.
    pub fn files(&self) -> Result<BTreeMap<String, u32>> {
        let mut files = match &self.root {
            FolderRoot::Embedded(root) => {
                let files = root.get_dir(&self.path).into_iter().flat_map(Dir::files);
                self.make_relative(files.map(|file| (file.path(), TreeEntry::FILE)))
            }
            FolderRoot::Git(tree) => {
                // The tree is sorted by path, so a folder's files are next to each other.
                let files = tree
                    .files()
                    .range(self.path.clone()..)
                    .take_while(|(path, _)| path.starts_with(&self.path));
                self.make_relative(files.map(|(path, entry)| (path.as_path(), entry.mode)))
            }
            FolderRoot::Memory(files) => {
                let files = files.iter();
                self.make_relative(files.map(|(path, file)| (Path::new(path), file.mode)))
            }
            FolderRoot::Disk(_) => list_files_on_disk(&self.location())?,
        };
        files.retain(|path, _| !path.split('/').any(is_ignored_name));
        Ok(files)
    }

    /// Makes paths relative to this folder, dropping any that are outside it or not UTF-8.
    fn make_relative<'a>(
        &self,
        files: impl Iterator<Item = (&'a Path, u32)>,
    ) -> BTreeMap<String, u32> {
        files
            .filter_map(|(path, mode)| {
                let relative_path = path.strip_prefix(&self.path).ok()?.to_str()?;
                Some((relative_path.to_owned(), mode))
            })
            .collect()
    }
}

/// Returns whether `path` names a SKILL.md, in any letter case.
pub fn is_document(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.eq_ignore_ascii_case(DOCUMENT_FILE))
}

/// Returns git's mode for a regular file that has these Unix permissions.
pub fn regular_file_mode(permissions: u32) -> u32 {
    if permissions & OWNER_EXECUTE_BIT == 0 {
        TreeEntry::FILE
    } else {
        TreeEntry::EXECUTABLE
    }
}

fn is_ignored_name(name: &str) -> bool {
    IGNORED_NAMES
        .iter()
        .any(|ignored_name| name.eq_ignore_ascii_case(ignored_name))
}

fn file_name(path: &Path) -> Option<String> {
    Some(path.file_name()?.to_str()?.to_owned())
}

fn list_files_on_disk(root: &Path) -> Result<BTreeMap<String, u32>> {
    let mut files = BTreeMap::new();
    let mut entry_count = 0;
    // Each of these is a folder's relative path with a trailing slash, or empty for `root`.
    let mut pending_prefixes = vec![String::new()];

    while let Some(prefix) = pending_prefixes.pop() {
        let folder = root.join(&prefix);
        let entries =
            fs::read_dir(&folder).with_context(|| format!("cannot list {}", folder.display()))?;

        for entry in entries {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let metadata = entry.metadata()?;

            entry_count += 1;
            ensure!(
                entry_count <= MAX_WALKED_ENTRIES,
                "{} holds over {MAX_WALKED_ENTRIES} files",
                root.display()
            );

            if metadata.is_file() {
                let mode = regular_file_mode(metadata.permissions().mode());
                files.insert(format!("{prefix}{name}"), mode);
            } else if !metadata.is_dir() {
                // Special files count as links, so that installing refuses both alike.
                files.insert(format!("{prefix}{name}"), TreeEntry::LINK);
            } else if !is_ignored_name(&name) && !entry.path().join(CACHE_FOLDER_MARKER).exists() {
                pending_prefixes.push(format!("{prefix}{name}/"));
            }
        }
    }
    Ok(files)
}
