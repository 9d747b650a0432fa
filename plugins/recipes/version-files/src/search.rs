//! Looks through the files of a project and of the folders above it, and records what they ask for.

use patchproof_sdk::path;
use patchproof_sdk::recipes::{Omission, Recipe, Source, SourceKind, Toolchain};

use crate::files;
use crate::reader::{Reader, Versions};
use crate::version_managers::{self, Tool};

/// Where the projects of one language name their toolchain's version.
pub struct Language {
    /// The runners give this as their language.
    pub name: &'static str,
    pub toolchain: &'static str,
    /// These are the toolchain's names in the files of asdf and mise.
    pub tool_names: &'static [&'static str],
    /// This reads one version, as a version manager writes it.
    pub read_version: Reader,
    /// These files are only for this language. In one folder, they outrank those of asdf and mise.
    pub version_files: &'static [(&'static str, Reader)],
    /// This reads the manifests, and any other file that the version files outrank.
    pub read_manifests: fn(&mut Search),
}

/// The search for one toolchain of one project.
pub struct Search<'a> {
    /// This is the project's folder.
    pub root: &'a str,
    toolchain: &'static str,
    recipe: &'a mut Recipe,
}

impl<'a> Search<'a> {
    /// Adds to `recipe` each request for the language's toolchain, the nearest of each kind first.
    pub fn run(language: &Language, root: &'a str, recipe: &'a mut Recipe) {
        let mut search = Self {
            root,
            toolchain: language.toolchain,
            recipe,
        };
        let tool = Tool {
            names: language.tool_names,
            read_version: language.read_version,
        };
        for folder in path::upwards(root) {
            search.read_folder(folder, SourceKind::VersionFile, language.version_files);
            for (file, versions) in version_managers::read(folder, &tool) {
                search.record(SourceKind::VersionFile, file, versions);
            }
        }
        (language.read_manifests)(&mut search);
    }

    /// Reads the files with these names in the project's folder, and then in each folder above it.
    pub fn read_upwards(&mut self, kind: SourceKind, readers: &[(&str, Reader)]) {
        for folder in path::upwards(self.root) {
            self.read_folder(folder, kind, readers);
        }
    }

    fn read_folder(&mut self, folder: &str, kind: SourceKind, readers: &[(&str, Reader)]) {
        for (name, read) in readers {
            for (file, text) in files::texts(folder, name) {
                self.record(kind, file, read(&text));
            }
        }
    }

    /// Adds a request for the versions that could be read, and an omission for each of the others.
    pub fn record(&mut self, kind: SourceKind, place: String, answers: Versions) {
        let source = Source { kind, place };
        let mut versions = Vec::new();
        for answer in answers {
            match answer {
                Ok(version) if versions.contains(&version) => {}
                Ok(version) => versions.push(version),
                Err(reason) => self.omit(reason, &source),
            }
        }
        if !versions.is_empty() {
            self.recipe.toolchains.push(Toolchain {
                name: self.toolchain.into(),
                versions,
                source,
            });
        }
    }

    fn omit(&mut self, reason: String, source: &Source) {
        // An invalid manifest may be read for several settings, and is named only once.
        let is_same = |old: &Omission| old.reason == reason && old.source.place == source.place;
        if !self.recipe.omissions.iter().any(is_same) {
            self.recipe.omissions.push(Omission {
                what: format!("the version of {}", self.toolchain),
                reason,
                is_suite: false,
                source: source.clone(),
            });
        }
    }
}
