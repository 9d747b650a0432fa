//! Where skills come from: the repository, the user's folder, and this executable.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use include_dir::{Dir, include_dir};
use serde::Serialize;

use super::document::Document;
use super::folder::{Folder, Root};
use super::{Manifest, Skill};
use crate::failure::Kind;
use crate::input::{self, LARGEST_TEXT};
use crate::workspace::{Entry, Tree};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/skills");
pub const IN_REPOSITORY: &str = ".agents/skills";

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Project,
    User,
    BuiltIn,
    Discovered,
}

/// Of two skills with one name, the one that was added first wins.
#[derive(Default)]
pub struct Catalogue {
    pub skills: Vec<Skill>,
    /// About skills that were passed over.
    warnings: Vec<String>,
    /// Plugins that do not load, each with the globs for the repositories whose runner it may be.
    faults: Vec<(String, Vec<String>)>,
}

impl Catalogue {
    /// `repository` is a project's root, and `restored` its skills that lie elsewhere.
    pub fn find(
        repository: Option<Root>,
        restored: &[(String, Folder)],
        user_folder: Option<&Path>,
    ) -> Self {
        let mut catalogue = Self::default();
        if let Some(Root::Git(tree)) = &repository {
            let shelf = Path::new(IN_REPOSITORY);
            let links = tree.files().iter().filter(|(path, entry)| {
                entry.mode == Entry::LINK
                    && (shelf.starts_with(path) || path.parent() == Some(shelf))
            });
            catalogue.warnings.extend(links.map(|(path, _)| {
                format!(
                    "{} is a link, and a run follows none to a project's skills",
                    path.display()
                )
            }));
        }
        repository.into_iter().for_each(|root| {
            catalogue.add_all(&Folder::new(root).inside(IN_REPOSITORY), Scope::Project)
        });
        restored
            .iter()
            .for_each(|(name, folder)| catalogue.add(name, folder.clone(), Scope::Project));
        user_folder.into_iter().for_each(|folder| {
            catalogue.add_all(&Folder::new(Root::Disk(folder.into())), Scope::User)
        });
        catalogue.add_all(&Folder::new(Root::Embedded(&BUILT_IN)), Scope::BuiltIn);
        catalogue
    }

    /// Passing over what may be the runner for `tree` could change the evidence, so that is an error.
    pub fn check(&self, tree: &Tree) -> Result<()> {
        match self.faults.iter().find(|(_, when)| tree.has_any(when)) {
            Some((fault, _)) => Err(Kind::Usage.error(
                fault,
                "Mend or remove that folder; docs/plugins.md describes it.",
            )),
            None => Ok(()),
        }
    }

    pub fn problems(&self) -> impl Iterator<Item = &String> {
        self.faults
            .iter()
            .map(|(fault, _)| fault)
            .chain(&self.warnings)
    }

    fn add_all(&mut self, shelf: &Folder, scope: Scope) {
        for name in shelf
            .subfolders()
            .into_iter()
            .filter(|name| !name.starts_with('.'))
        {
            self.add(&name, shelf.inside(&name), scope);
        }
    }

    pub fn add(&mut self, name: &str, folder: Folder, scope: Scope) {
        if self.skills.iter().any(|skill| skill.name == name) {
            return;
        }
        match Skill::load(name, &folder, scope) {
            Ok(skill) => self.skills.push(skill),
            Err(error) => {
                let problem = format!(
                    "the skill in {} does not load: {error:#}",
                    folder.place().display()
                );
                let manifest = folder
                    .read("skill.toml")
                    .map(|text| input::decode_leniently(&text).0);
                // Other programs have a skill.toml too.
                match manifest.filter(|text| {
                    text.contains("[runner]") || folder.read("plugin.wasm").is_some()
                }) {
                    Some(text) => self
                        .faults
                        .push((problem, Manifest::possible_runner_of(&text))),
                    None => self.warnings.push(problem),
                }
            }
        }
    }
}

impl Skill {
    pub(super) fn load(name: &str, folder: &Folder, scope: Scope) -> Result<Self> {
        let read = |name| {
            folder
                .read(name)
                .with_context(|| format!("{name} is missing"))
        };
        let document = folder.document().context("SKILL.md is missing")?;
        ensure!(
            document.len() <= LARGEST_TEXT,
            "SKILL.md: {}",
            input::too_large(LARGEST_TEXT)
        );
        let document = Document::parse(&document);
        let (manifest, component) = match folder.read("skill.toml") {
            Some(text) => (
                Manifest::parse(&text).map_err(|problem| anyhow!("skill.toml: {problem}"))?,
                read("plugin.wasm")?,
            ),
            None => {
                ensure!(
                    document.description.is_some(),
                    "the front matter of SKILL.md has no description"
                );
                Default::default()
            }
        };
        let is_pointer = component.starts_with(b"version https://git-lfs");
        ensure!(
            !is_pointer,
            "plugin.wasm is a Git LFS pointer, and a component must be committed as a plain file"
        );
        let description = document.description.unwrap_or_default();
        Ok(Self {
            name: name.into(),
            description,
            scope,
            folder: folder.clone(),
            guidance: document.body,
            manifest,
            component,
            granted: scope == Scope::BuiltIn,
        })
    }
}
