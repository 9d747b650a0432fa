//! Makes the copy hold exactly one tree, whatever commands did to it.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cap_std::fs::{OpenOptions, OpenOptionsExt};
use serde::{Deserialize, Serialize};

use super::{BUILT, GIT, OUTPUT, PrivateCopy};
use crate::store;
use crate::workspace::{Entry, Files, Tree, scratch};

/// Changes whenever a file does: a process can set a modification time, but not a change time.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    inode: u64,
    size: u64,
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            size: metadata.len(),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Written {
    /// From [`Source::identity`].
    pub source: String,
    pub stamp: Stamp,
}

pub enum Source {
    Blob(Entry),
    Original(PathBuf, Metadata),
}

impl Source {
    pub fn identity(&self) -> String {
        match self {
            Self::Blob(entry) => format!("{:o} {}", entry.mode, entry.blob),
            Self::Original(_, metadata) => format!(
                "{} {}.{}",
                metadata.ino(),
                metadata.ctime(),
                metadata.ctime_nsec()
            ),
        }
    }
}

#[derive(Default)]
struct Layout {
    files: HashMap<PathBuf, Source>,
    folders: HashSet<PathBuf>,
}

impl Layout {
    fn add_originals(&mut self, folder: &Path) -> io::Result<()> {
        for (path, metadata) in walk(folder)? {
            let source = Source::Original(folder.join(&path), metadata);
            self.add(path, source);
        }
        Ok(())
    }

    /// What was added first wins a clash.
    fn add(&mut self, path: PathBuf, source: Source) {
        if !self.folders.contains(&path)
            && !path.ancestors().any(|part| self.files.contains_key(part))
        {
            for folder in path.ancestors().skip(1) {
                if !self.folders.insert(folder.to_owned()) {
                    break;
                }
            }
            self.files.insert(path, source);
        }
    }
}

/// A folder that commands write to and that the host can put right again.
pub struct Surface {
    pub files: Files,
    /// Every file that the host put there, to tell whether a command has touched it since.
    written: HashMap<PathBuf, Written>,
}

impl PrivateCopy {
    /// Leaves `tree`, set-up's output and the disposable `.git`, and nothing else. Each file that
    /// differed is written anew, so build tools see a fresh modification time.
    pub fn switch(&mut self, tree: &Tree) -> Result<()> {
        let mut layout = Layout::default();
        for (path, entry) in tree.files() {
            layout.add(path.clone(), Source::Blob(*entry));
        }
        layout.add_originals(&self.slot.join(GIT))?;
        layout.add_originals(&self.slot.join(OUTPUT))?;
        self.tree.fill(tree, layout, false)
    }

    /// Leaves in the build folder what set-up built, as old as it was then, and nothing else.
    pub fn reset_build(&mut self, base: &Tree) -> Result<()> {
        let mut layout = Layout::default();
        layout.add_originals(&self.slot.join(BUILT))?;
        self.build.fill(base, layout, true)
    }

    /// Puts `paths` back; or all of `tree`, where a command has made that harder, as by closing a folder.
    pub fn restore(&mut self, tree: &Tree, paths: &[PathBuf]) -> Result<()> {
        self.tree
            .restore(tree, paths)
            .or_else(|_| self.switch(tree))
    }
}

impl Drop for Surface {
    /// Only saves the next run some writing: without the record, every file counts as touched.
    fn drop(&mut self) {
        self.written.retain(|path, _| path.to_str().is_some());
        if let Ok(json) = serde_json::to_vec(&self.written) {
            let _ = store::write_whole(&self.files.root().with_extension("json"), &json);
        }
    }
}

impl Surface {
    pub fn open(folder: &Path) -> Result<Self> {
        let written = fs::read(folder.with_extension("json"))
            .ok()
            .and_then(|json| serde_json::from_slice(&json).ok());
        Ok(Self {
            files: Files::open(&store::private_folder(folder)?)?,
            written: written.unwrap_or_default(),
        })
    }

    fn fill(&mut self, tree: &Tree, mut layout: Layout, keep_times: bool) -> Result<()> {
        self.written
            .retain(|path, _| layout.files.contains_key(path));
        self.sweep(Path::new(""), &mut layout)
            .context("cannot clean the private copy")?;
        for (path, source) in &layout.files {
            self.put(tree, path, source, keep_times)
                .with_context(|| format!("cannot check out {}", path.display()))?;
        }
        wait_for_next_tick();
        Ok(())
    }

    /// Puts only `paths` back as they are in `tree`.
    fn restore(&mut self, tree: &Tree, paths: &[PathBuf]) -> Result<()> {
        for path in paths {
            // A link in a folder's place would lead the removal elsewhere.
            let mut obstacle = PathBuf::new();
            for part in path {
                obstacle.push(part);
                if !self
                    .files
                    .handle
                    .symlink_metadata(&obstacle)
                    .is_ok_and(|metadata| metadata.is_dir())
                {
                    break;
                }
            }
            if obstacle == *path || tree.entry(path).is_some() {
                scratch::remove(&self.files.root().join(obstacle))?;
            }
            if let Some(entry) = tree.entry(path) {
                self.put(tree, path, &Source::Blob(entry), false)?;
            }
        }
        wait_for_next_tick();
        Ok(())
    }

    /// Removes what does not belong, and takes what is already right out of `layout.files`.
    fn sweep(&self, folder: &Path, layout: &mut Layout) -> io::Result<()> {
        let location = self.files.root().join(folder);
        if fs::symlink_metadata(&location)?.mode() & 0o777 != 0o755 {
            fs::set_permissions(&location, Permissions::from_mode(0o755))?;
        }
        for entry in fs::read_dir(location)? {
            let entry = entry?;
            let (path, metadata) = (folder.join(entry.file_name()), entry.metadata()?);
            if metadata.is_dir() && layout.folders.contains(&path) {
                self.sweep(&path, layout)?;
            } else if layout
                .files
                .get(&path)
                .is_some_and(|source| self.is_untouched(&path, source, &metadata))
            {
                layout.files.remove(&path);
            } else {
                scratch::remove(&entry.path())?;
            }
        }
        Ok(())
    }

    pub(super) fn is_untouched(&self, path: &Path, source: &Source, metadata: &Metadata) -> bool {
        let written = self.written.get(path);
        written.is_some_and(|written| {
            written.stamp == Stamp::of(metadata) && written.source == source.identity()
        })
    }

    fn put(&mut self, tree: &Tree, path: &Path, source: &Source, keep_time: bool) -> Result<()> {
        let handle = &self.files.handle;
        handle.create_dir_all(path.parent().context("no folder")?)?;
        let create = |mode| {
            handle.open_with(
                path,
                OpenOptions::new()
                    .write(true)
                    .create_new(true)
                    .mode(mode & 0o777),
            )
        };
        match source {
            Source::Blob(entry) if entry.mode == Entry::LINK => {
                handle.symlink_contents(OsStr::from_bytes(&tree.contents(*entry)?), path)?;
            }
            Source::Blob(entry) => create(entry.mode)?.write_all(&tree.contents(*entry)?)?,
            Source::Original(_, metadata) if metadata.is_dir() => handle.create_dir(path)?,
            Source::Original(original, metadata) if metadata.is_symlink() => {
                handle.symlink_contents(fs::read_link(original)?, path)?;
            }
            Source::Original(original, metadata) => {
                let mut file = create(metadata.mode())?.into_std();
                io::copy(&mut fs::File::open(original)?, &mut file)?;
                if keep_time {
                    file.set_modified(metadata.modified()?)?;
                }
            }
        }
        let stamp = Stamp::of(&fs::symlink_metadata(self.files.root().join(path))?);
        self.written.insert(
            path.to_owned(),
            Written {
                source: source.identity(),
                stamp,
            },
        );
        Ok(())
    }
}

/// Every regular file, link and empty folder under `root`, by its path from there. Follows no link.
pub fn walk(root: &Path) -> io::Result<Vec<(PathBuf, Metadata)>> {
    let (mut found, mut folders) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder))? {
            let entry = entry?;
            let (path, metadata) = (folder.join(entry.file_name()), entry.metadata()?);
            if metadata.is_dir() && fs::read_dir(entry.path())?.next().is_some() {
                folders.push(path);
            } else if metadata.is_dir() || metadata.is_file() || metadata.is_symlink() {
                found.push((path, metadata));
            }
        }
    }
    Ok(found)
}

#[cfg(not(target_os = "linux"))]
fn wait_for_next_tick() {
    std::thread::sleep(std::time::Duration::from_millis(10));
}

/// File times come from a coarse clock. A write within the same tick as ours would keep our stamp.
#[cfg(target_os = "linux")]
fn wait_for_next_tick() {
    use rustix::time::{ClockId, clock_gettime};
    let now = clock_gettime(ClockId::Realtime);
    for _ in 0..20 {
        if clock_gettime(ClockId::RealtimeCoarse) > now {
            break;
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}
