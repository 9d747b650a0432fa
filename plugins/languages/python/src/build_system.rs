//! Finds out whether installing a project compiles or generates files, and with which tools.

use patchproof_sdk::repo;
use serde_json::Value;

use crate::pyproject;

/// Extension modules are compiled from these files.
pub const EXTENSION_SOURCES: &str = "**/*.{c,cc,cpp,cxx,h,hh,hpp,hxx,i,inc,pyx,pxd,pxi,rs,f,f90}";

const BUILD_FILES: &str = "{setup.py,pyproject.toml,hatch.toml}";
const DEFAULT_BACKEND: &str = "setuptools.build_meta:__legacy__";
const DEFAULT_TOOLS: &[&str] = &["setuptools"];

/// A build file with one of these words compiles extension modules.
const EXTENSION_WORDS: &[&str] = &["ext_modules", "ext-modules", "rust_extensions"];
/// A build file with one of these words runs code of the project's, which may read any file.
const CUSTOM_STEP_WORDS: &[&str] = &[
    "cffi_modules",
    "cmdclass",
    "mypycify",
    "build.hooks",
    "wheel.hooks",
    "tool.poetry.build",
];
/// A build file with one of these words has the project's version written to a file, from its tags.
const TAG_VERSION_WORDS: &[&str] = &["_scm", "-scm", "vcs", "versioningit", "versioneer"];
/// These backends put what they compile outside the tree, or need the network to compile it.
const INSTALL_ONLY_BACKENDS: &[&str] =
    &["scikit_build_core", "mesonpy", "maturin", "py_build_cmake"];

/// How a project is built when it is installed.
pub struct BuildSystem {
    pub backend: String,
    /// The backend may be a module in one of these folders of the project.
    pub backend_folders: Vec<String>,
    /// These are the requirements of the build.
    pub tools: Vec<String>,
    build_files: String,
    has_cython_sources: bool,
}

impl BuildSystem {
    pub fn read(root: &str) -> Self {
        let pyproject = pyproject::read(root);
        let table = &pyproject["build-system"];
        let list = |key: &str| serde_json::from_value::<Vec<String>>(table[key].clone()).ok();

        let default_tools = || DEFAULT_TOOLS.iter().map(|tool| tool.to_string()).collect();
        let mut tools: Vec<String> = list("requires").unwrap_or_else(default_tools);
        tools.extend(hatch_hook_requirements(&pyproject));
        let build_files = repo::texts(repo::find(root, &[BUILD_FILES]));
        Self {
            backend: table["build-backend"]
                .as_str()
                .unwrap_or(DEFAULT_BACKEND)
                .into(),
            backend_folders: list("backend-path").unwrap_or_default(),
            tools,
            build_files: build_files.into_iter().map(|(_, text)| text).collect(),
            has_cython_sources: repo::has(root, "**/*.pyx"),
        }
    }

    /// Tells whether only a new set-up can compile the project's extension modules again.
    pub fn is_install_only(&self) -> bool {
        let mut names = INSTALL_ONLY_BACKENDS.iter();
        names.any(|name| self.backend.starts_with(name))
    }

    pub fn takes_version_from_tags(&self) -> bool {
        self.mentions(TAG_VERSION_WORDS)
    }

    fn mentions(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.build_files.contains(word))
    }

    /// Returns a glob for the files from which the build makes files in the tree, if it makes any.
    pub fn generator_inputs(&self) -> Option<&'static str> {
        let compiles_python = self.mentions(&["cythonize"]) && !self.has_cython_sources;
        let has_custom_steps = self.mentions(CUSTOM_STEP_WORDS) || !self.backend_folders.is_empty();
        if self.is_install_only() {
            None
        } else if has_custom_steps || compiles_python {
            Some("**")
        } else if self.mentions(EXTENSION_WORDS) {
            Some(EXTENSION_SOURCES)
        } else {
            None
        }
    }
}

/// Hatch installs these beside the build's requirements, for its hooks.
fn hatch_hook_requirements(pyproject: &Value) -> impl Iterator<Item = String> {
    let build = &pyproject["tool"]["hatch"]["build"];
    let tables = [&build["hooks"], &build["targets"]["wheel"]["hooks"]];
    let hooks = tables.into_iter().filter_map(Value::as_object).flatten();
    let lists = hooks.filter_map(|(_, hook)| hook["dependencies"].as_array());
    lists.flatten().filter_map(Value::as_str).map(String::from)
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    #[test]
    fn the_tools_include_what_the_hooks_of_hatch_need() {
        let pyproject = "build-system.requires = ['hatchling']\n\
                         tool.hatch.build.hooks.custom.dependencies = ['babel']";
        repository(&[("pyproject.toml", pyproject)]);

        assert_eq!(BuildSystem::read("").tools, ["hatchling", "babel"]);
    }

    #[test]
    fn a_build_that_compiles_python_files_reads_them() {
        for (modules, source, inputs) in [
            ("cythonize('a.pyx')", "a.pyx", EXTENSION_SOURCES),
            ("cythonize('a.py')", "a.py", "**"),
            ("mypycify(['a.py'])", "a.py", "**"),
        ] {
            let setup_py = format!("setup(ext_modules={modules})");
            repository(&[("setup.py", &setup_py), (source, "")]);

            assert_eq!(BuildSystem::read("").generator_inputs(), Some(inputs));
        }
    }
}
