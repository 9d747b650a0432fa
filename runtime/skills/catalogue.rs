//! Where skills come from: the repository, the user's folder, and this executable.

use std::borrow::Cow;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};

use super::{Manifest, Skill};
use crate::failure::Kind;
use crate::workspace::Tree;

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/skills");
const IN_REPOSITORY: &str = ".agents/skills";
const LARGEST_FILE: usize = 64 << 20;

/// Every skill with a component. Of two with one name, the earlier source wins.
pub fn find(base: &Tree, user_folder: Option<&Path>) -> Result<Vec<Skill>> {
    let mut skills = Vec::new();
    let in_repository =
        base.files().keys().filter(|path| path.ends_with("skill.toml")).filter_map(|path| path.parent());
    for folder in in_repository.filter(|folder| folder.parent() == Some(Path::new(IN_REPOSITORY))) {
        skills.push(load(folder, false, |file| base.read(file, LARGEST_FILE).map(Cow::Owned))?);
    }
    let listing = user_folder.and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    let mut users: Vec<_> =
        listing.map(|entry| entry.path()).filter(|path| path.join("skill.toml").is_file()).collect();
    users.sort();
    for folder in users {
        skills.push(load(&folder, false, |file| fs::read(file).ok().map(Cow::Owned))?);
    }
    skills.extend(built_in()?);
    let mut names = std::collections::HashSet::new();
    skills.retain(|skill| names.insert(skill.name.clone()));
    Ok(skills)
}

pub fn built_in() -> Result<Vec<Skill>> {
    let read = |file: &Path| BUILT_IN.get_file(file).map(|file| file.contents().into());
    BUILT_IN.dirs().map(|folder| load(folder.path(), true, read)).collect()
}

fn load(folder: &Path, granted: bool, read: impl Fn(&Path) -> Option<Cow<'static, [u8]>>) -> Result<Skill> {
    let bytes = |name| read(&folder.join(name)).with_context(|| format!("{name} is missing"));
    let text = |name| bytes(name).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let skill = || -> Result<Skill> {
        Ok(Skill {
            name: folder.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            guidance: without_front_matter(&text("SKILL.md")?),
            manifest: Manifest::parse(&text("skill.toml")?).context("skill.toml")?,
            component: bytes("plugin.wasm")?,
            granted,
        })
    };
    skill().map_err(|error| {
        let message = format!("the skill in {} does not load: {error:#}", folder.display());
        Kind::Usage.error(message, "Mend or remove that folder; docs/plugins.md describes it.")
    })
}

fn without_front_matter(document: &str) -> String {
    let mut lines = document.trim_start_matches('\u{feff}').lines().peekable();
    if lines.next_if(|line| line.trim_end() == "---").is_some() {
        lines.by_ref().find(|line| line.trim_end() == "---");
    }
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}
