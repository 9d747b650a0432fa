//! A skill as its author has it, and what can be checked without running it.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::document::Document;
use super::folder::{Folder, Root, is_document};
use super::{Scope, Skill};
use crate::failure::Kind;
use crate::plugin::{Engine, Extractor, Runner, Tool};

impl Skill {
    /// The one skill beneath `top`, outside its samples.
    pub fn under_development(top: &Path) -> Result<Self> {
        let wrong = |problem: String, hint| {
            Kind::Usage.error(format!("cannot check {}: {problem}", top.display()), hint)
        };
        let one = "Name the folder of one skill, or of a project from `skills new`.";
        let top = top
            .canonicalize()
            .map_err(|error| wrong(error.to_string(), one))?;
        let files = Folder::new(Root::Disk(top.clone()))
            .files()
            .map_err(|error| wrong(error.to_string(), one))?;
        let documents = files
            .keys()
            .map(Path::new)
            .filter(|path| is_document(path) && !path.starts_with("samples"));
        let places: Vec<_> = documents
            .filter_map(|path| Some(top.join(path).parent()?.to_owned()))
            .collect();
        let [place] = &places[..] else {
            return Err(wrong(
                format!("it has {} SKILL.md files", places.len()),
                one,
            ));
        };
        let name = place.file_name().unwrap_or_default().to_string_lossy();
        Self::load(&name, &Folder::new(Root::Disk(place.clone())), Scope::User).map_err(|error| {
            wrong(
                format!("{error:#}"),
                "Build it first; docs/plugins.md describes a skill's files.",
            )
        })
    }

    /// What other agents and installers need of SKILL.md, though we do without.
    pub fn check_document(&self) -> Result<String> {
        let document = Document::parse(
            &self
                .folder
                .read("SKILL.md")
                .context("its name is not in capitals")?,
        );
        ensure!(
            document.name.as_ref() == Some(&self.name),
            "its `name` is not its folder's, {}",
            self.name
        );
        let description = document.description.context("it has no `description`")?;
        ensure!(
            description.chars().count() <= 1024,
            "its `description` is over 1,024 characters"
        );
        Ok(self.name.clone())
    }

    /// Whether the component has the exports of each world that skill.toml names.
    pub fn check_component(&self, engine: &Engine) -> Result<()> {
        let (name, wasm) = (&self.name, &self.component);
        self.manifest
            .runner
            .as_ref()
            .map(|_| Runner::load(engine, name, wasm))
            .transpose()?;
        self.manifest
            .context
            .as_ref()
            .map(|_| Extractor::load(engine, name, wasm))
            .transpose()?;
        self.manifest
            .tool
            .as_ref()
            .map(|_| Tool::load(engine, name, wasm))
            .transpose()
            .map(drop)
    }
}
