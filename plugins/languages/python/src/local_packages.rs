//! Finds the requirements that a project installs from elsewhere in the repository.

use std::collections::BTreeSet;

use patchproof_sdk::{path, repo};

use crate::build_system::{BuildSystem, EXTENSION_SOURCES};

/// A folder with one of these files is a package.
pub const BUILD_FILES: &str = "{pyproject.toml,setup.py,setup.cfg}";
const ARCHIVE_ENDINGS: &[&str] = &[".whl", ".tar.gz", ".zip"];

/// The folders and archives that a project's manifests name by their paths.
#[derive(Default)]
pub struct LocalPackages {
    pub folders: Vec<String>,
    archives: Vec<String>,
}

impl LocalPackages {
    /// Reads the files that match `manifest_globs`, for the project at `root`. The packages in
    /// `known_folders` count too.
    pub fn find(root: &str, manifest_globs: &[String], known_folders: &BTreeSet<String>) -> Self {
        let globs: Vec<&str> = manifest_globs.iter().map(String::as_str).collect();
        let manifests = repo::texts(repo::find("", &globs));
        let words = manifests
            .iter()
            .flat_map(|(_, text)| text.lines().flat_map(paths_in));
        let mut paths = known_folders.clone();
        paths.extend(words.filter_map(|word| path::resolve(root, word)));

        let mut packages = Self::default();
        for path in paths {
            let is_archive = ARCHIVE_ENDINGS.iter().any(|ending| path.ends_with(ending));
            if is_archive && repo::has(&path, "") {
                packages.archives.push(path);
            } else if path != root && repo::has(&path, BUILD_FILES) {
                packages.folders.push(path);
            }
        }
        packages
    }

    /// Returns globs for the files whose changes only a new set-up brings into the environment.
    pub fn setup_inputs(&self) -> Vec<String> {
        let mut inputs = Vec::new();
        for archive in &self.archives {
            inputs.extend(repo::globs_in(archive, &[""]));
        }
        for folder in &self.folders {
            let build_system = BuildSystem::read(folder);
            let mut globs = vec![BUILD_FILES];
            globs.extend(build_system.generator_inputs());
            globs.extend(build_system.is_install_only().then_some(EXTENSION_SOURCES));
            inputs.extend(repo::globs_in(folder, &globs));
        }
        inputs
    }
}

/// Returns the words of a manifest's line that may be relative paths.
fn paths_in(line: &str) -> Vec<&str> {
    // A lock file has an address for each of thousands of files.
    if line.contains("https://") {
        return Vec::new();
    }
    let names_path = ["path =", "directory =", "file:"]
        .iter()
        .any(|key| line.contains(key));
    let words = line.split(|c: char| !c.is_alphanumeric() && !"./_-+".contains(c));
    words
        .filter(|word| word.contains('/') || (names_path && !word.is_empty()))
        .collect()
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    #[test]
    fn only_what_an_editable_install_cannot_follow_is_read_by_set_up() {
        repository(&[
            (
                "app/requirements.txt",
                ".\n../pure[extra]\n./a-1.whl\nother\n",
            ),
            ("app/pyproject.toml", "fast = { path = 'fast' }"),
            ("app/a-1.whl", ""),
            ("app/fast/setup.py", "setup(ext_modules=[])"),
            ("app/other/setup.py", ""),
            ("pure/setup.py", ""),
        ]);

        let packages = LocalPackages::find("app", &["app/*.{txt,toml}".into()], &BTreeSet::new());

        let expected = [
            "app/a-1.whl".into(),
            format!("app/fast/{BUILD_FILES}"),
            format!("app/fast/{EXTENSION_SOURCES}"),
            format!("pure/{BUILD_FILES}"),
        ];
        assert_eq!(packages.setup_inputs(), expected);
    }
}
