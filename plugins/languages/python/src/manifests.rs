//! Finds the files that decide what is installed for a Python project, and reads what they name.

use patchproof_sdk::{manifest, path, repo};
use serde_json::Value;

use crate::pyproject;

const MANIFESTS: &[&str] = &[
    "{pyproject.toml,setup.py,setup.cfg,tox.ini,uv.lock,poetry.lock}",
    "{*,test/*,tests/*,testing/*,dev/*}requirements*.txt",
    "requirements/**/*.txt",
];
const INCLUDE_OPTIONS: &[&str] = &["--requirement", "--constraint", "-r", "-c"];

const DESCRIPTIVE_KEYS: &[&str] = &[
    "authors",
    "classifiers",
    "description",
    "documentation",
    "homepage",
    "keywords",
    "maintainers",
    "repository",
    "urls",
];
/// These tools check or test the code. Their settings change nothing that is installed.
const CHECKING_TOOLS: &[&str] = &[
    "bandit",
    "basedpyright",
    "black",
    "bumpversion",
    "cibuildwheel",
    "codespell",
    "coverage",
    "flake8",
    "isort",
    "mypy",
    "pycodestyle",
    "pydocstyle",
    "pylint",
    "pyright",
    "pytest",
    "ruff",
    "towncrier",
    "ty",
    "yapf",
];

/// Returns globs for the project's manifests, `users_file`, and the files that they include.
pub fn manifest_globs(root: &str, users_file: Option<&str>) -> Vec<String> {
    let mut files = repo::find(root, MANIFESTS);
    let usual_count = files.len();
    files.extend(users_file.and_then(|file| path::resolve(root, file)));

    let mut index = 0;
    while let Some(file) = files.get(index).cloned() {
        index += 1;
        for included in included_files(&file) {
            if !files.contains(&included) {
                files.push(included);
            }
        }
    }

    let mut globs = repo::globs_in(root, MANIFESTS);
    for file in &files[usual_count..] {
        globs.extend(repo::globs_in(file, &[""]));
    }
    globs
}

/// Returns the files that a requirements file or `tox.ini` names with `-r` or `-c`.
fn included_files(file: &str) -> Vec<String> {
    if file.ends_with(".lock") || file.ends_with(".py") || file.ends_with(".toml") {
        return Vec::new();
    }
    let (folder, _) = path::split(file);
    let text = repo::text("", file)
        .unwrap_or_default()
        .replace("{toxinidir}", ".");

    let mut files = Vec::new();
    for line in manifest::lines(&text, "#") {
        let line = line.trim_start_matches("deps =").trim_start();
        let name = INCLUDE_OPTIONS
            .iter()
            .find_map(|option| line.strip_prefix(option));
        files.extend(name.and_then(|name| path::resolve(folder, name.trim_matches([' ', '=']))));
    }
    files
}

/// Returns what one manifest of the project at `root` asks to have installed.
pub fn entries(root: &str, file: &str, text: &str) -> Option<Vec<String>> {
    match path::split(file).1 {
        "pyproject.toml" => pyproject_entries(text, path::split(file).0 == root),
        "uv.lock" | "poetry.lock" => lock_entries(text),
        "setup.cfg" => ini_entries(text, |section| {
            let tool = section
                .trim_start_matches("tool:")
                .split([':', '-', '.'])
                .next();
            !CHECKING_TOOLS.contains(&tool.unwrap_or_default())
        }),
        "tox.ini" => ini_entries(text, |section| section == "testenv"),
        "setup.py" => {
            let is_code = |line: &&str| !line.trim().is_empty() && !line.trim().starts_with('#');
            Some(vec![
                text.lines().filter(is_code).collect::<Vec<_>>().join("\n"),
            ])
        }
        name if name.ends_with(".txt") || name.ends_with(".in") => {
            Some(manifest::lines(&text.replace("\\\n", " "), "#"))
        }
        _ => None,
    }
}

/// The project's own version does not count, because each tree's build corrects it.
fn pyproject_entries(text: &str, is_of_project: bool) -> Option<Vec<String>> {
    let mut pyproject: Value = toml::from_str(text).ok()?;
    manifest::remove_keys(&mut pyproject, "/tool", CHECKING_TOOLS);
    for table in ["/project", "/tool/poetry"] {
        manifest::remove_keys(&mut pyproject, table, DESCRIPTIVE_KEYS);
        let version = pyproject.pointer(&format!("{table}/version"));
        if version
            .and_then(Value::as_str)
            .is_some_and(is_plain_version)
            && is_of_project
        {
            manifest::remove_keys(&mut pyproject, table, &["version"]);
        }
    }
    Some(manifest::flatten(&pyproject))
}

/// Returns the name and the version of the project at `root`, if `pyproject.toml` plainly has them.
pub fn name_and_version(root: &str) -> Option<[String; 2]> {
    let pyproject = pyproject::read(root);
    let tables = [&pyproject["project"], &pyproject["tool"]["poetry"]];
    let field = |key: &str| tables.iter().find_map(|table| table[key].as_str());
    let version = field("version").filter(|version| is_plain_version(version))?;
    Some([field("name")?.into(), version.into()])
}

/// Tells whether `version` is certainly valid, as `1.2.3` is. An invalid one would not install.
fn is_plain_version(version: &str) -> bool {
    version.split('.').all(|part| part.parse::<u64>().is_ok())
}

/// Returns the locked packages, without the project's own.
fn lock_entries(text: &str) -> Option<Vec<String>> {
    let lock: Value = toml::from_str(text).ok()?;
    let mut entries = Vec::new();
    for package in lock["package"].as_array().into_iter().flatten() {
        let source = &package["source"];
        if source["editable"].is_null() && source["virtual"].is_null() {
            entries.push(format!(
                "{} {} {source}",
                package["name"], package["version"]
            ));
        }
    }
    Some(entries)
}

/// Returns each line of each value in the sections that count, or `None` if the file is invalid.
fn ini_entries(text: &str, does_section_count: impl Fn(&str) -> bool) -> Option<Vec<String>> {
    let mut entries = Vec::new();
    let mut section = None;
    let mut key = "";
    for line in text.lines() {
        let mut value = line.trim();
        if value.is_empty() || value.starts_with(['#', ';']) {
            continue;
        }
        if let Some(header) = line.strip_prefix('[') {
            section = Some(header.split_once(']')?.0);
            continue;
        }
        if !line.starts_with(char::is_whitespace) {
            (key, value) = line.split_once(['=', ':'])?;
        }

        let section = section?;
        let is_tox_command = section == "testenv" && !["deps", "extras"].contains(&key.trim());
        if does_section_count(section) && !is_tox_command && !value.trim().is_empty() {
            entries.push(format!("{section}/{} += {}", key.trim(), value.trim()));
        }
    }
    Some(entries)
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    #[test]
    fn an_edit_counts_only_if_it_changes_what_is_installed() {
        repository(&[]);
        let project = "[project]\nversion = '1.0'\ndependencies = ['a']\n";
        for (file, base, same, different) in [
            (
                "requirements.txt",
                "a==1\n",
                "# why\na==1  # so\n",
                "a==2\n",
            ),
            (
                "pyproject.toml",
                project,
                &*(project.replace("1.0", "1.1") + "description = 'x'\n[tool.ruff]\nfix = true"),
                &*project.replace("1.0", "one"),
            ),
            (
                "tox.ini",
                "[testenv]\ndeps = a",
                "[testenv]\ndeps =\n a\ncommands = x",
                "[testenv]",
            ),
            (
                "setup.cfg",
                "[options]\nx = a",
                "[options]\nx = a\n[tool:pytest]\ny = 1",
                "nonsense",
            ),
            ("setup.py", "setup()", "# why\nsetup()\n", " setup()"),
        ] {
            assert_eq!(entries("", file, same), entries("", file, base), "{file}");
            assert_ne!(
                entries("", file, different),
                entries("", file, base),
                "{file}"
            );
        }
        assert_eq!(entries("", "pyproject.toml", "[project"), None);
    }

    #[test]
    fn the_version_of_another_package_counts() {
        let entries = entries("", "part/pyproject.toml", "[project]\nversion = '1.0'");

        assert_eq!(entries.unwrap(), [r#"project/version = "1.0""#]);
    }

    #[test]
    fn included_files_are_manifests_too() {
        repository(&[
            ("requirements.txt", "-r deps/main.txt"),
            (
                "deps/main.txt",
                "--constraint=pins.txt\n-r ../requirements.txt",
            ),
        ]);

        let globs = manifest_globs("", Some("./mine.txt"));

        assert_eq!(
            globs[MANIFESTS.len()..],
            ["mine.txt", "deps/main.txt", "deps/pins.txt"]
        );
    }
}
