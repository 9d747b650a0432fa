//! Holds a skill's files in memory between fetching and installing, and checks each file on its way
//! in.

use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::lock::Pin;
use crate::digest;
use crate::skills::folder::{Folder, MAX_FILE_BYTES, MemoryFile, MemoryFiles, regular_file_mode};
use crate::workspace::TreeEntry;

/// This limits the total size of one skill, and of one archive whether packed or unpacked.
pub const MAX_PACKAGE_BYTES: usize = MAX_FILE_BYTES;
pub const MAX_PACKAGE_MIB: usize = MAX_PACKAGE_BYTES >> 20;
const MAX_PACKAGE_FILES: usize = 1000;

/// These bits of a Unix mode hold the permissions.
pub const PERMISSION_BITS: u32 = 0o777;
/// These bits of a Unix mode hold the file's type. Archives and git use the same values on every
/// system, so they do not come from `libc`.
const FILE_TYPE_BITS: u32 = 0o170_000;
const REGULAR_FILE_TYPE: u32 = 0o100_000;

/// One skill's files, which are all regular files and within the limits.
pub struct Package {
    pub name: String,
    files: Arc<MemoryFiles>,
    /// This is the commit that the files came from, if the source is a git repository.
    pub commit: Option<String>,
}

impl Package {
    /// Reads every file beneath `folder`. It fails if there is a link, or too much to read.
    pub fn read(name: &str, folder: &Folder) -> Result<Self> {
        let mut collector = FileCollector::default();
        for (path, mode) in folder.files()? {
            let bytes = if mode == TreeEntry::LINK {
                // A link is not read. The collector refuses it by its mode, with a clear message.
                Default::default()
            } else {
                folder
                    .read(&path)
                    .with_context(|| format!("{path} is too large, or cannot be read"))?
            };
            collector.add(&path, mode, &*bytes)?;
        }
        Ok(Self {
            name: name.into(),
            files: Arc::new(collector.finish()),
            commit: None,
        })
    }

    /// Returns a hash of the files' paths and contents. Their modes do not count.
    pub fn sha256(&self) -> String {
        let parts = self
            .files
            .iter()
            .flat_map(|(path, file)| [path.as_bytes(), &file.bytes]);
        digest::sha256_hex(parts)
    }

    /// Returns the record that these exact files came from `source`.
    pub fn pin(&self, source: &str) -> Pin {
        Pin {
            source: source.to_owned(),
            commit: self.commit.clone(),
            sha256: self.sha256(),
        }
    }

    /// Returns a view of the files, from which the skill can be loaded before it is installed.
    pub fn to_folder(&self) -> Folder {
        Folder::in_memory(self.files.clone())
    }

    /// Writes the files to `destination`, replacing whatever is there. Readers never see a folder
    /// that is half written.
    pub fn write_to(&self, destination: &Path) -> Result<()> {
        replace_folder(destination, &self.files)
            .with_context(|| format!("cannot write {}", destination.display()))
    }
}

fn replace_folder(destination: &Path, files: &MemoryFiles) -> Result<()> {
    let parent = destination.parent().context("no folder")?;
    fs::create_dir_all(parent)?;
    let staging_folder = tempfile::tempdir_in(parent)?;

    let new_folder = staging_folder.path().join("new");
    for (relative_path, file) in files {
        let path = new_folder.join(relative_path);
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        fs::write(&path, &file.bytes)?;
        let permissions = fs::Permissions::from_mode(file.mode & PERMISSION_BITS);
        fs::set_permissions(path, permissions)?;
    }

    // The old folder moves into the staging folder, and is deleted along with it.
    if destination.symlink_metadata().is_ok() {
        fs::rename(destination, staging_folder.path().join("old"))?;
    }
    fs::rename(new_folder, destination)?;
    Ok(())
}

/// Collects untrusted files in memory, and refuses any that would be unsafe to write to disk.
#[derive(Default)]
pub struct FileCollector {
    files: MemoryFiles,
    total_bytes: usize,
}

impl FileCollector {
    /// Adds the file that `reader` holds. `mode` is a Unix mode, with or without the file's type.
    pub fn add(&mut self, name: &str, mode: u32, reader: impl Read) -> Result<()> {
        let path = normalise_path(name)?;
        ensure!(
            matches!(mode & FILE_TYPE_BITS, 0 | REGULAR_FILE_TYPE),
            "{name:?} is a link or a special file"
        );
        ensure!(
            self.files.len() < MAX_PACKAGE_FILES,
            "it has over {MAX_PACKAGE_FILES} files"
        );
        ensure!(
            !self.has_conflict_with(Path::new(&path)),
            "it has {name:?} twice, or as a file and as a folder"
        );

        // Reading one byte more than is allowed shows whether the limit was passed.
        let remaining_bytes = MAX_PACKAGE_BYTES - self.total_bytes;
        let mut bytes = Vec::new();
        self.total_bytes += reader
            .take(remaining_bytes as u64 + 1)
            .read_to_end(&mut bytes)?;
        ensure!(
            self.total_bytes <= MAX_PACKAGE_BYTES,
            "it holds over {MAX_PACKAGE_MIB} MiB"
        );

        let mode = regular_file_mode(mode);
        self.files.insert(path, MemoryFile { bytes, mode });
        Ok(())
    }

    pub fn finish(self) -> MemoryFiles {
        self.files
    }

    fn has_conflict_with(&self, path: &Path) -> bool {
        self.files
            .keys()
            .map(Path::new)
            .any(|other_path| other_path.starts_with(path) || path.starts_with(other_path))
    }
}

/// Returns `name` with `/` as its only separator and no `.` parts. It fails unless the path stays
/// inside the folder that it is relative to.
fn normalise_path(name: &str) -> Result<String> {
    const SEPARATORS: [char; 2] = ['/', '\\'];

    let parts: Vec<&str> = name
        .split(SEPARATORS)
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    let is_absolute = name.starts_with(SEPARATORS);
    ensure!(
        !is_absolute && !parts.contains(&"..") && !parts.is_empty(),
        "{name:?} leads out of its folder"
    );
    Ok(parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unsafe_file_is_refused() {
        for (name, mode, expected) in [
            ("../issue.md", 0, "\"../issue.md\" leads out"),
            ("a\\..\\..\\b", 0, "leads out"),
            ("/a", 0, "leads out"),
            ("secret", TreeEntry::LINK, "\"secret\" is a link"),
            ("./issue.md", 0, "twice"),
            ("issue.md/issue.md", 0, "as a file and as a folder"),
        ] {
            let mut collector = FileCollector::default();
            collector.add("issue.md", 0, std::io::empty()).unwrap();

            let error = collector.add(name, mode, std::io::empty()).unwrap_err();
            assert!(error.to_string().contains(expected), "{error}");
        }
    }
}
