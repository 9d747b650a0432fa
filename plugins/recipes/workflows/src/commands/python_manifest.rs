//! Reads the extras and the groups of dependencies that a Python project declares.

use patchproof_sdk::repo;
use serde_json::Value;

use crate::call::read_toml;

pub struct Manifest {
    pyproject: Value,
}

impl Manifest {
    pub fn read(folder: &str) -> Self {
        Self {
            pyproject: read_toml(folder, "pyproject.toml"),
        }
    }

    pub fn name(&self) -> Option<&str> {
        let name = self.pyproject["project"]["name"].as_str();
        name.or(self.poetry()["name"].as_str())
    }

    pub fn extras(&self) -> Vec<String> {
        let tables = [
            &self.pyproject["project"]["optional-dependencies"],
            &self.poetry()["extras"],
        ];
        tables.into_iter().flat_map(keys).collect()
    }

    pub fn groups(&self) -> Vec<String> {
        let tables = [
            &self.pyproject["dependency-groups"],
            &self.poetry()["group"],
        ];
        tables
            .into_iter()
            .flat_map(keys)
            .chain(["dev".into()])
            .collect()
    }

    pub fn is_standard_group(&self, name: &str) -> bool {
        self.pyproject["dependency-groups"][name].is_array()
    }

    /// Returns the groups that Poetry installs unless it is told otherwise.
    pub fn default_poetry_groups(&self) -> Vec<String> {
        let mut groups = self.groups();
        groups.retain(|name| self.poetry()["group"][name]["optional"] != true);
        groups
    }

    /// Returns the requirements in a group and in the groups that it includes.
    pub fn group(&self, name: &str) -> Vec<String> {
        let tools = &self.pyproject["tool"];
        let mut names = vec![name];
        let mut requirements = Vec::new();
        let mut index = 0;
        while let Some(&name) = names.get(index) {
            index += 1;
            let mut lists = vec![
                &self.pyproject["dependency-groups"][name],
                &tools["pdm"]["dev-dependencies"][name],
            ];
            requirements.extend(table_requirements(
                &self.poetry()["group"][name]["dependencies"],
            ));
            if name == "dev" {
                lists.push(&tools["uv"]["dev-dependencies"]);
                requirements.extend(table_requirements(&self.poetry()["dev-dependencies"]));
            }
            for entry in lists.into_iter().filter_map(Value::as_array).flatten() {
                requirements.extend(entry.as_str().map(String::from));
                let included = entry["include-group"].as_str();
                names.extend(included.filter(|included| !names.contains(included)));
            }
        }
        requirements
    }

    fn poetry(&self) -> &Value {
        &self.pyproject["tool"]["poetry"]
    }
}

/// Tells whether pip can install the project in `folder`.
pub fn is_package(folder: &str) -> bool {
    let manifest = Manifest::read(folder);
    let is_application = manifest.pyproject["tool"]["uv"]["package"] == false
        || manifest.poetry()["package-mode"] == false;
    let is_declared = manifest.name().is_some() || !manifest.pyproject["build-system"].is_null();
    repo::has(folder, "setup.py") || (is_declared && !is_application)
}

/// Returns the texts of the files in `folder` that may have settings for pytest.
pub fn pytest_settings(folder: &str) -> String {
    let files = repo::find(
        folder,
        &["{pytest.ini,.pytest.ini,pytest.toml,pyproject.toml,tox.ini,setup.cfg}"],
    );
    repo::texts(files)
        .into_iter()
        .map(|(_, text)| text + "\n")
        .collect()
}

pub fn pipfile_requirements(folder: &str) -> Vec<String> {
    let pipfile = read_toml(folder, "Pipfile");
    let tables = [&pipfile["packages"], &pipfile["dev-packages"]];
    tables.into_iter().flat_map(table_requirements).collect()
}

fn keys(table: &Value) -> Vec<String> {
    table
        .as_object()
        .into_iter()
        .flat_map(|table| table.keys().cloned())
        .collect()
}

/// Reads a table of names and versions, without the entries that do not come from the registry.
fn table_requirements(table: &Value) -> Vec<String> {
    let mut requirements = Vec::new();
    for name in keys(table) {
        let entry = &table[&name];
        if let Some(version) = entry.as_str().or(entry["version"].as_str()) {
            requirements.push(name + &pip_constraint(version));
        }
    }
    requirements
}

/// Turns a constraint of Poetry's into one that pip reads.
fn pip_constraint(version: &str) -> String {
    let bare = version.trim_start_matches(['^', '~']);
    let parts: Vec<&str> = bare.split('.').collect();
    match version.chars().next() {
        _ if version.contains('|') || version == "*" => String::new(),
        Some('^' | '~') if !bare.starts_with('=') => {
            let is_major_fixed = version.starts_with('^') && parts[0] != "0";
            let fixed = &parts[..parts.len().min(if is_major_fixed { 1 } else { 2 })];
            format!(">={bare},=={}.*", fixed.join("."))
        }
        Some('0'..='9') => format!("=={version}"),
        _ => version.to_owned(),
    }
}
