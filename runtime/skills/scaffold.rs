//! A new plugin's project. It carries the SDK and the contract, so it builds anywhere.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use include_dir::{Dir, DirEntry, include_dir};

use super::document::slug;
use crate::failure::{Hint, Kind};

/// Its `vendor` folder links to the SDK and the contract.
static COMMON: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates/common");
static KINDS: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates/kinds");

/// Writes the project into `parent`, whole or not at all. `kind` is a world's name.
pub fn scaffold(parent: &Path, name: &str, kind: &str) -> Result<PathBuf> {
    if slug(name) != name || !name.starts_with(|c: char| c.is_ascii_lowercase()) {
        let hint =
            "Start with a letter, and use up to 64 lower-case letters, digits and single hyphens.";
        return Err(Kind::Usage.error(format!("{name:?} cannot be a skill's name"), hint));
    }
    let project = parent.join(name);
    if project.symlink_metadata().is_ok()
        && !project
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_none())
    {
        return Err(Kind::Usage.error(
            format!("{} exists already", project.display()),
            "Choose another name.",
        ));
    }
    let write = || -> Result<()> {
        let staging = tempfile::tempdir_in(parent)?;
        let new = staging.path().join(name);
        let own = KINDS.get_dir(kind).context("there is no such kind")?;
        copy(own, &new, name)?;
        copy(&COMMON, &new, name)?;
        fs::set_permissions(new.join("build"), fs::Permissions::from_mode(0o755))?;
        Ok(fs::rename(new, &project)?)
    };
    write()
        .with_context(|| format!("cannot write {}", project.display()))
        .hint("Go to a folder that you can write.")?;
    Ok(project)
}

fn copy(files: &Dir, place: &Path, name: &str) -> Result<()> {
    fs::create_dir_all(place)?;
    for entry in files.entries() {
        let own = entry
            .path()
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .replace("NAME", name);
        match entry {
            DirEntry::Dir(folder) => copy(folder, &place.join(own), name)?,
            DirEntry::File(file) => {
                let text = String::from_utf8_lossy(file.contents()).replace("{{name}}", name);
                fs::write(place.join(own.trim_end_matches(".in")), text)?;
            }
        }
    }
    Ok(())
}
