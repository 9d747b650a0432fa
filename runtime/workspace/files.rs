//! The host's access to a folder that commands can write. It goes through a directory handle, so
//! `..`, links and special files lead nowhere else.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, bail, ensure};
use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};

pub struct Files {
    root: PathBuf,
    pub(super) handle: Dir,
}

impl Files {
    pub fn open(root: &Path) -> Result<Self> {
        let handle = Dir::open_ambient_dir(root, cap_std::ambient_authority());
        Ok(Self {
            root: root.to_owned(),
            handle: handle.with_context(|| format!("cannot open {}", root.display()))?,
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where `path` really leads, as a path from the root with no links in it. It need not exist.
    pub fn resolve(&self, path: &str) -> Result<PathBuf> {
        let outside = || anyhow!("{path} is outside the repository");
        let relative = Path::new(path)
            .strip_prefix(&self.root)
            .unwrap_or(Path::new(path));
        let mut existing = relative;
        while !existing.as_os_str().is_empty() && self.is_absent(existing) {
            existing = existing.parent().ok_or_else(outside)?;
        }
        let new_part = relative.strip_prefix(existing)?;
        let real = self
            .handle
            .canonicalize(Path::new(".").join(existing))
            .map_err(|error| match error.kind() {
                io::ErrorKind::PermissionDenied => outside(),
                io::ErrorKind::NotFound => anyhow!("{path} is a link to nothing"),
                _ => anyhow!("{path}: {error}"),
            })?;
        let mut resolved = PathBuf::new();
        for component in real.components().chain(new_part.components()) {
            match component {
                Component::CurDir => {}
                Component::Normal(name) if is_git(name) => {
                    bail!("{path} is inside .git, which tools cannot reach")
                }
                Component::Normal(name) => resolved.push(name),
                _ => return Err(outside()),
            }
        }
        Ok(resolved)
    }

    /// As [`Self::resolve`], but a link at the end stands for itself.
    pub fn resolve_name(&self, path: &str) -> Result<PathBuf> {
        match Path::new(path)
            .parent()
            .and_then(Path::to_str)
            .zip(Path::new(path).file_name())
        {
            Some((folder, name)) if !is_git(name) => Ok(self.resolve(folder)?.join(name)),
            _ => self.resolve(path),
        }
    }

    pub fn is_absent(&self, path: &Path) -> bool {
        self.handle
            .symlink_metadata(path)
            .is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
    }

    /// A regular file of at most `limit` bytes.
    pub fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>> {
        let name = path.display();
        ensure!(
            !self.is_absent(path) || path.as_os_str().is_empty(),
            "{name} does not exist"
        );
        let metadata = self.handle.symlink_metadata(Path::new(".").join(path))?;
        ensure!(!metadata.is_dir(), "{name} is a folder");
        ensure!(metadata.is_file(), "{name} is not a regular file");
        ensure!(
            metadata.len() <= limit,
            "{name} is too large: {} bytes, over {limit}",
            metadata.len()
        );
        let mut contents = Vec::new();
        // Tests may be running, and a FIFO put here since the check would block for ever.
        let file = self.handle.open_with(
            path,
            OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK),
        );
        file.and_then(|file| file.take(limit).read_to_end(&mut contents))
            .with_context(|| name.to_string())?;
        Ok(contents)
    }

    /// Replaces or creates a regular file, with its folders. An existing one keeps its mode.
    pub fn write(&self, path: &Path, contents: &[u8]) -> Result<()> {
        let name = path.display();
        if let Ok(metadata) = self.handle.symlink_metadata(Path::new(".").join(path)) {
            ensure!(metadata.is_file(), "{name} is not a regular file");
        }
        let folders = path
            .parent()
            .map_or(Ok(()), |folder| self.handle.create_dir_all(folder));
        folders
            .and_then(|()| self.handle.write(path, contents))
            .with_context(|| format!("cannot write {name}"))
    }

    pub fn delete(&self, path: &Path) -> Result<()> {
        self.handle
            .remove_file(path)
            .with_context(|| format!("cannot delete {}", path.display()))
    }

    /// The sorted names in a folder. Those of folders end in `/`.
    pub fn list(&self, path: &Path) -> Result<Vec<String>> {
        let entries = self.handle.read_dir(Path::new(".").join(path));
        let mut names = Vec::new();
        for entry in entries.with_context(|| format!("cannot list {}", path.display()))? {
            let entry = entry?;
            if !is_git(&entry.file_name()) {
                let mark = if entry.file_type()?.is_dir() { "/" } else { "" };
                names.push(format!("{}{mark}", entry.file_name().display()));
            }
        }
        names.sort();
        Ok(names)
    }

    pub fn modified(&self, path: &Path) -> Option<SystemTime> {
        Some(
            self.handle
                .symlink_metadata(path)
                .ok()?
                .modified()
                .ok()?
                .into_std(),
        )
    }
}

fn is_git(name: &OsStr) -> bool {
    name.eq_ignore_ascii_case(".git")
}
