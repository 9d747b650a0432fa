//! Gives the host safe access to a folder that untrusted commands can write.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, bail, ensure};
use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};

/// A folder whose files can be read and written without any risk of leaving it.
///
/// A command may have planted links or special files in the folder. All access goes through a
/// directory handle, so neither those nor `..` can lead anywhere else.
pub struct ConfinedFolder {
    root: PathBuf,
    pub(super) handle: Dir,
}

impl ConfinedFolder {
    pub fn open(root: &Path) -> Result<Self> {
        let handle = Dir::open_ambient_dir(root, cap_std::ambient_authority())
            .with_context(|| format!("cannot open {}", root.display()))?;
        Ok(Self {
            root: root.to_owned(),
            handle,
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Turns an untrusted `path` into a path from the root that has no links in it. The file need
    /// not exist. Fails if the path leads outside the folder or into `.git`.
    pub fn resolve(&self, path: &str) -> Result<PathBuf> {
        let outside_error = || anyhow!("{path} is outside the repository");
        let relative_path = Path::new(path)
            .strip_prefix(&self.root)
            .unwrap_or(Path::new(path));

        // Only the part of the path that exists can hold links, and only it can be canonicalised.
        let mut existing_part = relative_path;
        while !existing_part.as_os_str().is_empty() && self.is_absent(existing_part) {
            existing_part = existing_part.parent().ok_or_else(outside_error)?;
        }
        let new_part = relative_path.strip_prefix(existing_part)?;

        let canonical_part = self
            .handle
            .canonicalize(with_leading_dot(existing_part))
            .map_err(|error| match error.kind() {
                // This is how cap-std reports a path that leaves the folder.
                io::ErrorKind::PermissionDenied => outside_error(),
                io::ErrorKind::NotFound => anyhow!("{path} is a link to nothing"),
                _ => anyhow!("{path}: {error}"),
            })?;

        let mut resolved_path = PathBuf::new();
        for component in canonical_part.components().chain(new_part.components()) {
            match component {
                Component::CurDir => {}
                Component::Normal(name) if is_git_folder(name) => {
                    bail!("{path} is inside .git, which tools cannot reach")
                }
                Component::Normal(name) => resolved_path.push(name),
                _ => return Err(outside_error()),
            }
        }
        Ok(resolved_path)
    }

    /// Works like [`Self::resolve`], except that a link at the end of `path` is not followed.
    pub fn resolve_no_follow(&self, path: &str) -> Result<PathBuf> {
        if let Some(folder) = Path::new(path).parent().and_then(Path::to_str)
            && let Some(name) = Path::new(path).file_name()
            && !is_git_folder(name)
        {
            return Ok(self.resolve(folder)?.join(name));
        }
        self.resolve(path)
    }

    /// Whether there is certainly nothing at `path`, not even a broken link.
    pub fn is_absent(&self, path: &Path) -> bool {
        self.handle
            .symlink_metadata(path)
            .is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
    }

    /// Returns the contents of a regular file. Fails if it is larger than `max_bytes`.
    pub fn read(&self, path: &Path, max_bytes: u64) -> Result<Vec<u8>> {
        let name = path.display();
        let is_root = path.as_os_str().is_empty();
        ensure!(is_root || !self.is_absent(path), "{name} does not exist");

        let metadata = self.handle.symlink_metadata(with_leading_dot(path))?;
        ensure!(!metadata.is_dir(), "{name} is a folder");
        ensure!(metadata.is_file(), "{name} is not a regular file");
        let size = metadata.len();
        ensure!(
            size <= max_bytes,
            "{name} is too large: {size} bytes, over {max_bytes}"
        );

        // A running test could put a FIFO here after those checks, which would block for ever.
        let mut options = OpenOptions::new();
        options.read(true).custom_flags(libc::O_NONBLOCK);

        let mut contents = Vec::new();
        self.handle
            .open_with(path, &options)
            .and_then(|file| file.take(max_bytes).read_to_end(&mut contents))
            .with_context(|| name.to_string())?;
        Ok(contents)
    }

    /// Replaces or creates a regular file, and creates its folders. An existing file keeps its
    /// mode.
    pub fn write(&self, path: &Path, contents: &[u8]) -> Result<()> {
        let name = path.display();
        if let Ok(metadata) = self.handle.symlink_metadata(with_leading_dot(path)) {
            ensure!(metadata.is_file(), "{name} is not a regular file");
        }

        let cannot_write = || format!("cannot write {name}");
        if let Some(folder) = path.parent() {
            self.handle
                .create_dir_all(folder)
                .with_context(cannot_write)?;
        }
        self.handle.write(path, contents).with_context(cannot_write)
    }

    /// Deletes a file or a link.
    pub fn delete(&self, path: &Path) -> Result<()> {
        self.handle
            .remove_file(path)
            .with_context(|| format!("cannot delete {}", path.display()))
    }

    /// Returns the sorted names in a folder, except for `.git`. A subfolder's name ends in `/`.
    pub fn list(&self, path: &Path) -> Result<Vec<String>> {
        let entries = self
            .handle
            .read_dir(with_leading_dot(path))
            .with_context(|| format!("cannot list {}", path.display()))?;

        let mut names = Vec::new();
        for entry in entries {
            let entry = entry?;
            let name = entry.file_name();
            if is_git_folder(&name) {
                continue;
            }
            let suffix = if entry.file_type()?.is_dir() { "/" } else { "" };
            names.push(format!("{}{suffix}", name.display()));
        }
        names.sort();
        Ok(names)
    }

    /// Returns when the file at `path` was last modified, without following a link there.
    pub fn modified(&self, path: &Path) -> Option<SystemTime> {
        let metadata = self.handle.symlink_metadata(path).ok()?;
        let modified = metadata.modified().ok()?;
        Some(modified.into_std())
    }
}

/// Makes the empty path name the root. The operating system would treat it as a missing file.
fn with_leading_dot(path: &Path) -> PathBuf {
    Path::new(".").join(path)
}

/// Letter case is ignored, as it is by some file systems.
fn is_git_folder(name: &OsStr) -> bool {
    name.eq_ignore_ascii_case(".git")
}
