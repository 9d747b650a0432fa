//! Decides which of the skills at a source are wanted.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::package::Package;
use super::source::Source;
use crate::failure::FailureKind;
use crate::skills::document::{Document, slug};
use crate::skills::folder::{Folder, is_document};
use crate::text;

/// This limits the list of a source's skills in a hint.
const MAX_NAME_LIST_BYTES: usize = 3000;

/// A request for one or all of the skills at a source.
pub struct FetchRequest<'a> {
    pub source: &'a Source,
    /// If the source names no skill and has several, take them all instead of failing.
    pub take_all: bool,
    /// Fetch this commit, instead of the one that the source's reference points to today.
    pub commit: Option<&'a str>,
}

impl FetchRequest<'_> {
    /// Keeps the requested entries of `available_skills`, which is keyed by the skills' names.
    pub fn select<T>(
        &self,
        mut available_skills: BTreeMap<String, T>,
    ) -> Result<BTreeMap<String, T>> {
        if available_skills.is_empty() {
            bail!("it has no SKILL.md");
        }

        let problem = match &self.source.skill {
            Some(name) => match available_skills.remove_entry(name) {
                Some(entry) => return Ok(BTreeMap::from([entry])),
                None => format!("it has no skill named {name}"),
            },
            None if self.take_all || available_skills.len() == 1 => return Ok(available_skills),
            None => format!("it has {} skills", available_skills.len()),
        };

        let names: Vec<String> = available_skills.into_keys().collect();
        let names = text::truncate(&names.join(", "), MAX_NAME_LIST_BYTES);
        let hint = format!("Add @NAME to the source, or pass --all. It has: {names}.");
        Err(FailureKind::Usage.error(problem, hint))
    }

    /// Reads the requested skills from anywhere beneath `root`. If two skills have the same name,
    /// the one that is less deeply nested wins.
    pub fn read_packages(&self, root: &Folder) -> Result<Vec<Package>> {
        let is_skill_named = self.source.skill.is_some();
        let mut available_skills = BTreeMap::new();
        for folder in find_skill_folders(root)? {
            let document = Document::parse(&folder.read_document().unwrap_or_default());
            let name = skill_name(&document, &folder)
                .context("its SKILL.md has no front matter with a name")?;
            if is_skill_named || !document.is_internal {
                available_skills.entry(name).or_insert(folder);
            }
        }

        let mut packages = Vec::new();
        for (name, folder) in self.select(available_skills)? {
            let package =
                Package::read(&name, &folder).with_context(|| format!("{name} is refused"))?;
            packages.push(package);
        }
        Ok(packages)
    }
}

/// Returns the folders that have a SKILL.md, the least deeply nested first. A SKILL.md inside
/// another skill's folder is just one of that skill's files.
fn find_skill_folders(root: &Folder) -> Result<Vec<Folder>> {
    let files = root.files()?;
    let mut paths: Vec<&Path> = files
        .keys()
        .map(Path::new)
        .filter(|path| is_document(path))
        .filter_map(Path::parent)
        .collect();
    paths.sort_by_key(|path| path.iter().count());

    let is_inside_another_skill = |path: &Path| {
        let mut outer_folders = path.ancestors().skip(1);
        outer_folders.any(|outer_folder| paths.contains(&outer_folder))
    };
    Ok(paths
        .iter()
        .filter(|path| !is_inside_another_skill(path))
        .map(|path| root.join(path))
        .collect())
}

/// Returns the name to install a skill under: the one in its SKILL.md, or else its folder's.
fn skill_name(document: &Document, folder: &Folder) -> Option<String> {
    let declared_name = slug(document.name.as_deref().unwrap_or_default());
    if !declared_name.is_empty() {
        return Some(declared_name);
    }
    let folder_name = slug(&folder.location().file_name()?.to_string_lossy());
    (!folder_name.is_empty()).then_some(folder_name)
}
