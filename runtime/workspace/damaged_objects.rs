//! Removes the objects that a crash or a full disk has damaged.
//!
//! Git never writes an object whose file exists, so a damaged file would fail every later run.

use std::fs::{self, DirEntry, File};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::Result;
use git2::{Oid, Repository};

/// The change time of this file is when the objects were last checked.
const LAST_CHECK_FILE: &str = "objects-checked";

/// Checks the loose objects of `repository` that are empty or have changed since the last check.
pub fn remove_damaged_objects(repository: &Repository) -> Result<()> {
    let last_check_file = repository.path().join(LAST_CHECK_FILE);
    let last_check = fs::metadata(&last_check_file).map_or((0, 0), |file| change_time(&file));
    File::create(&last_check_file)?;

    let database = repository.odb()?;
    for folder in list_folder(&repository.path().join("objects")) {
        for file in list_folder(&folder.path()) {
            let (Some(id), Ok(metadata)) = (object_id(&folder, &file), file.metadata()) else {
                continue;
            };
            let is_suspect = metadata.len() == 0 || change_time(&metadata) >= last_check;
            if is_suspect && database.read(id).is_err() {
                fs::remove_file(file.path())?;
            }
        }
    }
    Ok(())
}

/// A loose object's folder is named by the first two digits of its id, and its file by the rest.
fn object_id(folder: &DirEntry, file: &DirEntry) -> Option<Oid> {
    let mut name = folder.file_name();
    name.push(file.file_name());
    let id: Oid = name.to_str()?.parse().ok()?;
    // The parser also takes an abbreviated id.
    (name == *id.to_string()).then_some(id)
}

fn change_time(metadata: &fs::Metadata) -> (i64, i64) {
    (metadata.ctime(), metadata.ctime_nsec())
}

fn list_folder(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}
