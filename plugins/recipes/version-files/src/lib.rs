//! Reads the versions of toolchains from version files and manifests.
//!
//! Each language has a module that knows its files and how they write a version.

mod files;
mod go;
mod java;
mod node;
mod php;
mod python;
mod range;
mod reader;
mod ruby;
mod rust;
mod search;
mod version;
mod version_managers;

use patchproof_sdk::recipes::{Guest, Project, Recipe};

use search::{Language, Search};

const LANGUAGES: [&Language; 7] = [
    &python::LANGUAGE,
    &node::LANGUAGE,
    &go::LANGUAGE,
    &rust::LANGUAGE,
    &java::LANGUAGE,
    &ruby::LANGUAGE,
    &php::LANGUAGE,
];

struct VersionFiles;
patchproof_sdk::export_recipes!(VersionFiles);

impl Guest for VersionFiles {
    fn read(project: Project) -> Recipe {
        let mut recipe = Recipe::default();
        let wanted_name = project.language.as_deref();
        for language in LANGUAGES {
            if wanted_name.is_none_or(|name| name.eq_ignore_ascii_case(language.name)) {
                Search::run(language, &project.root, &mut recipe);
            }
        }
        recipe
    }
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::recipes::SourceKind;
    use patchproof_sdk::testing::repository;

    use super::*;

    fn read(root: &str, language: Option<&str>) -> Recipe {
        VersionFiles::read(Project {
            root: root.into(),
            runner: "any".into(),
            language: language.map(String::from),
            arguments: Vec::new(),
        })
    }

    /// Returns the versions that a repository asks for, followed by the reasons for any omissions.
    pub fn describe(files: &[(&str, &str)]) -> String {
        repository(files);
        let recipe = read("", None);
        let requests = recipe.toolchains.iter();
        let mut parts: Vec<String> = requests.map(|it| it.versions.join(" | ")).collect();
        parts.extend(recipe.omissions.into_iter().map(|it| it.reason));
        parts.join("; ")
    }

    /// Each row is a file's name, its text, and what [`describe`] must say of it.
    #[track_caller]
    pub fn check(rows: &[(&str, &str, &str)]) {
        for (file, text, expected) in rows {
            assert_eq!(describe(&[(file, text)]), *expected, "{file}: {text}");
        }
    }

    #[test]
    fn the_nearest_file_of_the_projects_language_comes_first() {
        repository(&[
            (".python-version", "3.11"),
            (".nvmrc", "22"),
            ("apps/.tool-versions", "python 3.12\nnodejs 20"),
            ("apps/api/setup.py", "setup(python_requires='>=3.9')"),
            ("apps/other/.python-version", "3.13"),
        ]);

        let requests = read("apps/api", Some("python")).toolchains;

        let found: Vec<_> = requests
            .iter()
            .map(|it| {
                (
                    &*it.name,
                    &*it.versions[0],
                    it.source.kind,
                    &*it.source.place,
                )
            })
            .collect();
        let expected = [
            (
                "python",
                "3.12",
                SourceKind::VersionFile,
                "apps/.tool-versions",
            ),
            ("python", "3.11", SourceKind::VersionFile, ".python-version"),
            ("python", ">=3.9", SourceKind::Manifest, "apps/api/setup.py"),
        ];
        assert_eq!(found, expected);
        assert_eq!(read("apps/api", Some("c")), Recipe::default());
        assert_eq!(read("apps/api", None).toolchains.len(), 5);
    }

    #[test]
    fn an_omission_names_the_file_and_the_cause() {
        repository(&[(".nvmrc", "newest"), ("package.json", "{")]);

        let omissions = read("", Some("javascript")).omissions;

        assert_eq!(omissions.len(), 2);
        assert_eq!(omissions[0].what, "the version of node");
        assert_eq!(omissions[0].reason, "`newest` is not a version");
        assert_eq!(omissions[0].source.place, ".nvmrc");
        assert_eq!(omissions[1].reason, "the file is not valid JSON");
    }

    #[test]
    fn a_file_that_is_cut_short_anywhere_causes_no_panic() {
        let text = "é ruby 'é', \"1\" python_requires = ('é <release>${é}</release> <!-- é\n\
                    /* é\ntoolchain { JavaLanguageVersion.of(é sourceCompatibility = é\n\
                    go é99999999999999999999999.é - ~> || java=é-1.réjava lts/-é pypyé";
        let names = "setup.py setup.cfg .python-version .nvmrc go.mod rust-toolchain pom.xml \
                     build.gradle .sdkmanrc .java-version Gemfile .ruby-version .tool-versions";
        for (offset, _) in text.char_indices() {
            for part in [&text[..offset], &text[offset..]] {
                let files: Vec<_> = names.split(' ').map(|name| (name, part)).collect();
                repository(&files);
                let requests = read("", None).toolchains;
                assert!(requests.iter().all(|it| !it.versions.is_empty()), "{part}");
            }
        }
    }
}
