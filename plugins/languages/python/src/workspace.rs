//! Finds the packages of a repository that belong together, and those that a project needs.
//!
//! A workspace is a project with other packages in its folder. Its members are those that
//! `[tool.uv.workspace]` lists, and those that it depends on by their paths.

mod imports;

use std::collections::{BTreeMap, BTreeSet};

use patchproof_sdk::{path, repo, roles};
use serde_json::Value;

use crate::globs::{MANIFESTS, TEST_MODULES};
use crate::local_packages::BUILD_FILES;
use crate::pyproject::{self, DEVELOPMENT_TABLES, RUNTIME_TABLES, SOURCE_TABLES};
use crate::pytest_settings;

const ALL_TABLES: [&[&str]; 3] = [RUNTIME_TABLES, DEVELOPMENT_TABLES, SOURCE_TABLES];

/// Every package of the repository that has a `pyproject.toml`. A package is known by its folder.
pub struct Packages {
    pyprojects: BTreeMap<String, Value>,
    /// This maps each member to the root of its workspace.
    workspace_roots: BTreeMap<String, String>,
}

/// How one project is related to the other packages. Each is given by its folder.
#[derive(Default)]
pub struct Relations {
    /// If the project is a member, this is the root of its workspace.
    pub workspace_root: Option<String>,
    /// These members have tests that this project does not run, and so are projects themselves.
    pub nested_projects: Vec<String>,
    /// The project's tests need the development tools of these packages too.
    pub tool_lists: Vec<String>,
    /// These are all the packages of the repository that the project's tests need.
    pub dependencies: BTreeSet<String>,
}

impl Packages {
    pub fn read() -> Self {
        let mut packages = Self {
            pyprojects: BTreeMap::new(),
            workspace_roots: BTreeMap::new(),
        };
        for (file, text) in repo::texts(repo::find("", &["**/pyproject.toml"])) {
            let (folder, _) = path::split(&file);
            let pyproject = pyproject::parse(&text);
            packages.pyprojects.insert(folder.into(), pyproject);
        }

        // A folder sorts before those inside it, so the outermost workspace gets a member.
        for root in packages.pyprojects.keys() {
            if !packages.workspace_roots.contains_key(root) {
                for member in packages.find_members(root) {
                    let entry = packages.workspace_roots.entry(member);
                    entry.or_insert_with(|| root.clone());
                }
            }
        }
        packages
    }

    pub fn relations(&self, project: &str) -> Relations {
        let mut relations = Relations::default();
        let mut needed = Vec::new();
        match self.workspace_roots.get(project) {
            Some(root) => {
                relations.workspace_root = Some(root.clone());
                relations.tool_lists.push(root.clone());
            }
            None => {
                self.divide_tests(project, &mut relations);
                needed.extend(relations.tool_lists.clone());
            }
        }

        needed.extend(self.direct_dependencies(project, &ALL_TABLES));
        for folder in &relations.tool_lists {
            needed.extend(self.direct_dependencies(folder, &[DEVELOPMENT_TABLES]));
        }
        // Members share one environment, so tests get away with importing one that is not declared.
        let packages = self.workspace_packages(project);
        needed.extend(imports::imported_by_tests(project, &packages));

        while let Some(folder) = needed.pop() {
            if folder != project && relations.dependencies.insert(folder.clone()) {
                needed.extend(self.runtime_dependencies(&folder));
            }
        }
        relations
    }

    /// Decides for each member with tests whether the workspace's root runs them.
    fn divide_tests(&self, root: &str, relations: &mut Relations) {
        let members = self.members(root);
        if members.is_empty() {
            return;
        }
        let files_in_test_paths = pytest_settings::files_in_test_paths(root);
        // The members of a workspace inside another project are never detected as projects.
        let is_outermost = repo::outermost_project_folders(MANIFESTS).contains(&root.to_owned());
        for member in members {
            let modules = repo::find(member, TEST_MODULES);
            if path::relative(root, member).is_none() || !modules.iter().any(|it| has_tests(it)) {
                continue;
            }
            let is_in_test_paths = |file| files_in_test_paths.binary_search(file).is_ok();
            // As a project, a member in a test folder would have its helpers taken for code.
            let is_in_test_folder = roles::in_test_folder(root, &format!("{member}/"));
            if !is_outermost || is_in_test_folder || modules.iter().any(is_in_test_paths) {
                relations.tool_lists.push(member.into());
            } else {
                relations.nested_projects.push(member.into());
            }
        }
    }

    fn pyproject(&self, folder: &str) -> &Value {
        self.pyprojects.get(folder).unwrap_or(&Value::Null)
    }

    fn members(&self, root: &str) -> Vec<&str> {
        let entries = self.workspace_roots.iter();
        entries
            .filter(|(_, workspace_root)| *workspace_root == root)
            .map(|(member, _)| member.as_str())
            .collect()
    }

    fn workspace_root<'a>(&'a self, folder: &'a str) -> &'a str {
        self.workspace_roots.get(folder).map_or(folder, |root| root)
    }

    /// Returns the root and the members of the workspace that `folder` belongs to.
    fn workspace_packages<'a>(&'a self, folder: &'a str) -> Vec<&'a str> {
        let root = self.workspace_root(folder);
        [vec![root], self.members(root)].concat()
    }

    fn find_members(&self, root: &str) -> BTreeSet<String> {
        let table = &self.pyproject(root)["tool"]["uv"]["workspace"];
        let excluded = folders_matching(root, &table["exclude"]);
        let mut members = &folders_matching(root, &table["members"]) - &excluded;

        let mut pending: Vec<String> = members.iter().cloned().collect();
        pending.push(root.into());
        while let Some(package) = pending.pop() {
            for folder in self.direct_dependencies(&package, &ALL_TABLES) {
                let is_inside = path::relative(root, &folder).is_some();
                if is_inside && !members.contains(&folder) && may_be_project(&folder) {
                    members.insert(folder.clone());
                    pending.push(folder);
                }
            }
        }
        members.remove(root);
        members
    }

    /// The sources of a workspace's root are there for all of its members, and not for itself.
    fn runtime_dependencies(&self, folder: &str) -> Vec<String> {
        if self.members(folder).is_empty() {
            self.direct_dependencies(folder, &[RUNTIME_TABLES, SOURCE_TABLES])
        } else {
            self.direct_dependencies(folder, &[RUNTIME_TABLES])
        }
    }

    /// Returns the packages of the repository that these tables of the package in `folder` name.
    fn direct_dependencies(&self, folder: &str, tables: &[&[&str]]) -> Vec<String> {
        let folders_by_name = self.folders_by_name(folder);
        let mut folders = Vec::new();
        for dependency in pyproject::dependencies(self.pyproject(folder), &tables.concat()) {
            folders.extend(match dependency.path {
                Some(relative_path) => path::resolve(folder, relative_path),
                None => folders_by_name.get(&dependency.name).cloned(),
            });
        }
        folders.retain(|it| self.pyprojects.contains_key(it) || repo::has(it, BUILD_FILES));
        folders
    }

    /// Returns the packages that the one in `folder` gets by naming them, without a path.
    fn folders_by_name(&self, folder: &str) -> BTreeMap<String, String> {
        let root = self.workspace_root(folder);
        let mut folders = BTreeMap::new();
        for source in pyproject::dependencies(self.pyproject(root), SOURCE_TABLES) {
            let source_folder = source.path.and_then(|it| path::resolve(root, it));
            folders.extend(source_folder.map(|it| (source.name, it)));
        }
        for package in self.workspace_packages(folder) {
            let name = pyproject::name(self.pyproject(package));
            folders.extend(name.map(|name| (name, package.to_owned())));
        }
        folders
    }
}

/// Returns the folders with a `pyproject.toml` that match a list of globs.
fn folders_matching(root: &str, patterns: &Value) -> BTreeSet<String> {
    let patterns = patterns.as_array().into_iter().flatten();
    let patterns: Vec<&str> = patterns.filter_map(Value::as_str).collect();
    let globs = repo::globs_in(root, &patterns).into_iter();
    globs
        .filter_map(|glob| path::resolve(&glob, "pyproject.toml"))
        .flat_map(|glob| repo::find("", &[&glob]))
        .map(|file| path::split(&file).0.to_owned())
        .collect()
}

/// A dependency in a folder such as `vendor` is somebody else's code, and so are its tests.
fn may_be_project(folder: &str) -> bool {
    let folders = repo::project_folders(BUILD_FILES);
    folders.iter().any(|candidate| candidate == folder)
}

/// A name such as `testing.py` may belong to ordinary code.
fn has_tests(module: &str) -> bool {
    repo::text("", module).is_some_and(|source| source.contains("def test"))
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    const TEST: &str = "def test_it(): pass";
    const WORKSPACE: &str =
        "[tool.uv.workspace]\nmembers = ['./libs/*/']\nexclude = ['libs/old']\n";

    fn package(name: &str, dependencies: &str) -> String {
        format!("[project]\nname = '{name}'\ndependencies = [{dependencies}]\n")
    }

    fn dependencies(project: &str) -> Vec<String> {
        Vec::from_iter(Packages::read().relations(project).dependencies)
    }

    #[test]
    fn a_member_needs_what_it_names_what_its_tests_import_and_the_roots_tools() {
        let root = format!(
            "{WORKSPACE}[dependency-groups]\ndev = ['fakes']\n\
             [tool.uv.sources]\nunits = {{ path = '../units' }}\nidle = {{ workspace = true }}"
        );
        repository(&[
            ("py/pyproject.toml", &root),
            (
                "py/libs/shop/pyproject.toml",
                &package("shop", "'My.Money[a]>=1', 'old'"),
            ),
            (
                "py/libs/shop/test_shop.py",
                "from plots.bars import draw\nimport tests",
            ),
            (
                "py/libs/money/pyproject.toml",
                &package("my_money", "'units', 'shop'"),
            ),
            ("py/libs/charts/pyproject.toml", &package("charts", "")),
            ("py/libs/charts/src/plots/__init__.py", ""),
            ("py/libs/fakes/pyproject.toml", &package("fakes", "")),
            ("py/libs/idle/pyproject.toml", &package("idle", "")),
            ("py/libs/idle/tests/__init__.py", ""),
            ("py/libs/old/pyproject.toml", &package("old", "")),
            ("units/setup.py", ""),
        ]);

        let expected = ["py/libs/charts", "py/libs/fakes", "py/libs/money", "units"];
        assert_eq!(dependencies("py/libs/shop"), expected);
    }

    #[test]
    fn the_path_dependencies_of_each_tool_are_followed() {
        for entry in [
            "[tool.uv.sources]\na = [{ path = '../a', marker = 'x' }]",
            "[tool.poetry.group.test.dependencies]\na = { path = '../a', develop = true }",
            "[tool.pdm.dev-dependencies]\ndev = ['-e file:///${PROJECT_ROOT}/../a#egg=a']",
            "[project]\ndependencies = ['a @ {root:uri}/../a']",
        ] {
            repository(&[
                ("app/pyproject.toml", entry),
                (
                    "a/pyproject.toml",
                    "tool.poetry.dependencies.b.path = '../b'",
                ),
                (
                    "b/pyproject.toml",
                    "tool.poetry.dev-dependencies.c.path = '../c'",
                ),
                ("c/pyproject.toml", ""),
            ]);
            assert_eq!(dependencies("app"), ["a", "b"], "{entry}");
        }
    }

    #[test]
    fn a_workspace_inside_another_project_runs_the_tests_of_its_members() {
        repository(&[
            ("requirements.txt", ""),
            ("py/pyproject.toml", WORKSPACE),
            ("py/libs/a/pyproject.toml", ""),
            ("py/libs/a/test_a.py", TEST),
        ]);

        let relations = Packages::read().relations("py");

        assert!(relations.nested_projects.is_empty());
        assert_eq!(relations.tool_lists, ["py/libs/a"]);
    }

    #[test]
    fn a_member_with_tests_is_a_project_unless_the_root_names_them() {
        let path_dependencies = "[tool.poetry.dependencies]\n\
                                 a.path = 'libs/a'\nb.path = 'libs/b'\nc.path = 'vendor/c'\n";
        for (manifest, test_paths, expected) in [
            (WORKSPACE, "", "libs/a"),
            (WORKSPACE, "testpaths = tests # libs", "libs/a"),
            (WORKSPACE, "testpaths = libs/*/tests", ""),
            (WORKSPACE, "testpaths = .", ""),
            (path_dependencies, "", "libs/a"),
            ("tool.uv.workspace.members = ['tests/d']", "", ""),
        ] {
            repository(&[
                ("pyproject.toml", manifest),
                ("pytest.ini", &format!("[pytest]\n{test_paths}")),
                ("libs/a/pyproject.toml", ""),
                ("libs/a/tests/test_a.py", TEST),
                ("libs/b/pyproject.toml", ""),
                ("libs/b/testing.py", ""),
                ("vendor/c/pyproject.toml", ""),
                ("vendor/c/test_c.py", TEST),
                ("tests/d/pyproject.toml", ""),
                ("tests/d/test_d.py", TEST),
            ]);
            let projects = Packages::read().relations("").nested_projects;
            assert_eq!(projects.concat(), expected, "{manifest}{test_paths}");
        }
    }
}
