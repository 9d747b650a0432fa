//! Writes the Rust project for a new plugin, for `skills new`.
//!
//! The project has copies of the SDK and the WIT files, so it builds without this repository.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use include_dir::{Dir, DirEntry, include_dir};

use super::document::slug;
use crate::failure::{FailureKind, Hint};

/// Every new project gets these files. Their `vendor` folder links to the SDK and the WIT files.
static SHARED_TEMPLATE: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates/common");
/// This has a subfolder for each kind of plugin.
static KIND_TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates/kinds");

/// Creates the project in `parent/name`, completely or not at all, and returns that path. `kind` is
/// the name of a WIT world.
pub fn scaffold(parent: &Path, name: &str, kind: &str) -> Result<PathBuf> {
    if !is_valid_name(name) {
        return Err(FailureKind::Usage.error(
            format!("{name:?} cannot be a skill's name"),
            "Start with a letter, and use up to 64 lower-case letters, digits and single hyphens.",
        ));
    }

    let project = parent.join(name);
    let exists = project.symlink_metadata().is_ok();
    if exists && !is_empty_folder(&project) {
        return Err(FailureKind::Usage.error(
            format!("{} exists already", project.display()),
            "Choose another name.",
        ));
    }

    write_project(parent, name, kind)
        .with_context(|| format!("cannot write {}", project.display()))
        .hint("Go to a folder that you can write.")?;
    Ok(project)
}

fn is_valid_name(name: &str) -> bool {
    slug(name) == name && name.starts_with(|c: char| c.is_ascii_lowercase())
}

fn is_empty_folder(path: &Path) -> bool {
    path.read_dir()
        .is_ok_and(|mut entries| entries.next().is_none())
}

/// Writes the project in a temporary folder, and moves it into place once it is complete.
fn write_project(parent: &Path, name: &str, kind: &str) -> Result<()> {
    let staging_folder = tempfile::tempdir_in(parent)?;
    let staged_project = staging_folder.path().join(name);

    let kind_template = KIND_TEMPLATES
        .get_dir(kind)
        .context("there is no such kind")?;
    copy_template(kind_template, &staged_project, name)?;
    copy_template(&SHARED_TEMPLATE, &staged_project, name)?;

    // Embedded files have no permissions, so the build script must be made executable again.
    let build_script = staged_project.join("build");
    fs::set_permissions(build_script, fs::Permissions::from_mode(0o755))?;

    fs::rename(staged_project, parent.join(name))?;
    Ok(())
}

/// Copies a template, with the skill's name in place of `NAME` in file names and of `{{name}}` in
/// their contents. It drops the suffix `.in` from file names.
fn copy_template(template: &Dir, destination: &Path, skill_name: &str) -> Result<()> {
    fs::create_dir_all(destination)?;
    for entry in template.entries() {
        let template_name = entry.path().file_name().unwrap_or_default();
        let entry_name = template_name.to_string_lossy().replace("NAME", skill_name);
        match entry {
            DirEntry::Dir(folder) => {
                copy_template(folder, &destination.join(entry_name), skill_name)?;
            }
            DirEntry::File(file) => {
                let text = String::from_utf8_lossy(file.contents()).replace("{{name}}", skill_name);
                fs::write(destination.join(entry_name.trim_end_matches(".in")), text)?;
            }
        }
    }
    Ok(())
}
