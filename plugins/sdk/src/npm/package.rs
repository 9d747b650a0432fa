//! Reads a `package.json` file.

use crate::repo;
use regex_lite::Regex;
use serde_json::Value;

const BYTE_ORDER_MARK: char = '\u{feff}';
const DEPENDENCY_SECTIONS: &[&str] = &[
    "dependencies",
    "devDependencies",
    "optionalDependencies",
    "peerDependencies",
];

/// The contents of one `package.json`. A missing or invalid file behaves like an empty one.
pub struct Package {
    json: Value,
    /// These are in the order of the file, which `json` does not keep.
    script_names: Vec<String>,
}

/// A package manager that the `devEngines` field accepts.
struct Engine<'a> {
    name: &'a str,
    version: Option<&'a str>,
}

impl Package {
    /// Reads the `package.json` in `folder`.
    pub fn read(folder: &str) -> Self {
        Self::parse(&repo::text(folder, "package.json").unwrap_or_default())
    }

    /// Reads the text of a `package.json`.
    pub fn parse(text: &str) -> Self {
        let text = text.trim_start_matches(BYTE_ORDER_MARK);
        let json: Value = serde_json::from_str(text).unwrap_or_default();

        let scripts = json["scripts"].as_object().into_iter().flatten();
        let mut script_names: Vec<String> = scripts.map(|(name, _)| name.clone()).collect();
        let (_, scripts_text) = text.split_once(r#""scripts""#).unwrap_or_default();
        script_names.sort_by_key(|name| scripts_text.find(&format!(r#""{name}":"#)));
        Self { json, script_names }
    }

    /// Returns the name under which the package is published or imported.
    pub fn name(&self) -> Option<&str> {
        self.json["name"].as_str()
    }

    /// Returns the command line of the script with this name.
    pub fn script(&self, name: &str) -> Option<&str> {
        self.json["scripts"][name].as_str()
    }

    /// Returns the names of the scripts, in the order in which they are written.
    pub fn script_names(&self) -> impl Iterator<Item = &str> {
        self.script_names.iter().map(String::as_str)
    }

    /// Returns the names of the scripts that `pnpm run` runs for a selector such as `/^test:/`. The
    /// list is empty if `selector` is not a regular expression between slashes.
    pub fn scripts_selected_by(&self, selector: &str) -> Vec<&str> {
        let pattern = selector.strip_prefix('/');
        let pattern = pattern.and_then(|rest| rest.strip_suffix('/'));
        let Some(regex) = pattern.and_then(|pattern| Regex::new(pattern).ok()) else {
            return Vec::new();
        };
        let names = self.script_names();
        names.filter(|name| regex.is_match(name)).collect()
    }

    /// Returns the variables in which npm tells a script about its package.
    pub fn script_variables(&self) -> Vec<(String, String)> {
        let mut fields = vec![
            ("name".to_owned(), &self.json["name"]),
            ("version".to_owned(), &self.json["version"]),
        ];
        for (key, value) in self.json["config"].as_object().into_iter().flatten() {
            fields.push((format!("config_{key}"), value));
        }

        let mut variables = Vec::new();
        for (key, value) in fields {
            let is_shell_name = key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if is_shell_name && !value.is_null() {
                let text = value
                    .as_str()
                    .map_or_else(|| value.to_string(), str::to_owned);
                variables.push((format!("npm_package_{key}"), text));
            }
        }
        variables
    }

    /// Tells whether any section of dependencies has `name`.
    pub fn depends_on(&self, name: &str) -> bool {
        DEPENDENCY_SECTIONS
            .iter()
            .any(|section| !self.json[section][name].is_null())
    }

    /// Tells whether the users of this package need `name` too.
    pub fn needs_at_run_time(&self, name: &str) -> bool {
        let sections = ["dependencies", "peerDependencies"];
        sections
            .iter()
            .any(|section| !self.json[section][name].is_null())
    }

    /// Returns the versions of the dependency `name` that this package accepts, as in `^1.2.0`.
    pub fn range_of(&self, name: &str) -> Option<&str> {
        let mut sections = DEPENDENCY_SECTIONS.iter();
        sections.find_map(|section| self.json[section][name].as_str())
    }

    /// Returns the names of the dependencies that every install brings.
    pub(super) fn required_dependencies(&self) -> impl Iterator<Item = &str> {
        let sections = ["dependencies", "devDependencies"].into_iter();
        let tables = sections.filter_map(|section| self.json[section].as_object());
        tables.flat_map(|table| table.keys().map(String::as_str))
    }

    /// Returns the folders of the dependencies that are given by a path, relative to the package.
    pub(super) fn linked_folders(&self) -> impl Iterator<Item = &str> {
        let ranges = DEPENDENCY_SECTIONS
            .iter()
            .flat_map(|section| strings_in(&self.json[section]));
        ranges.filter_map(|range| {
            let is_bare_path = range.starts_with("./") || range.starts_with("../");
            let folder = range.strip_prefix("file:").or(range.strip_prefix("link:"));
            folder.or(is_bare_path.then_some(range))
        })
    }

    /// Tells whether a package manager may install a copy of a package from the same repository.
    pub(super) fn may_use_copies(&self) -> bool {
        let mut options = self.json["dependenciesMeta"]
            .as_object()
            .into_iter()
            .flatten();
        self.linked_folders().next().is_some()
            || options.any(|(_, option)| option["injected"] == true)
    }

    /// Returns the files that an import of this package may load, relative to the package.
    pub(super) fn entry_points(&self) -> Vec<&str> {
        let mut files = strings_in(&self.json["main"]);
        files.extend(strings_in(&self.json["exports"]));
        files.retain(|file| !file.contains('*') && !file.ends_with(".d.ts"));
        files
    }

    /// Returns the globs for the folders of the workspace's packages.
    pub(super) fn workspace_patterns(&self) -> Vec<String> {
        let workspaces = &self.json["workspaces"];
        let patterns = strings_in(workspaces.get("packages").unwrap_or(workspaces));
        patterns.into_iter().map(str::to_owned).collect()
    }

    /// Tells whether the package lists the members of a workspace.
    pub fn has_workspaces(&self) -> bool {
        !self.json["workspaces"].is_null()
    }

    /// Returns the version in a `packageManager` field such as `pnpm@9.1.0+sha512.abc`, if that
    /// field names `manager`. Failing that, it returns the range that `devEngines` asks for.
    pub(super) fn declared_version_of(&self, manager: &str) -> Option<&str> {
        let declaration = self.json["packageManager"].as_str().unwrap_or_default();
        let version = match declaration.split_once('@') {
            Some((name, version)) if name == manager => version,
            _ => self.required_version_of(manager)?,
        };
        version.split('+').next()
    }

    /// Tells whether the package asks for `manager`, in `packageManager` or in `devEngines`.
    pub(super) fn asks_for(&self, manager: &str) -> bool {
        let declaration = self.json["packageManager"].as_str().unwrap_or_default();
        match declaration.split_once('@') {
            Some((name, _)) => name == manager,
            None => self.manager_in_place_of_npm() == Some(manager),
        }
    }

    /// Returns the range of versions of `manager` that `devEngines` accepts.
    pub(super) fn required_version_of(&self, manager: &str) -> Option<&str> {
        let mut engines = self.accepted_managers().into_iter();
        engines.find(|engine| engine.name == manager)?.version
    }

    /// Returns the manager that `devEngines` asks for, if it does not accept npm. npm then refuses
    /// to install the package and to run its scripts.
    pub(super) fn manager_in_place_of_npm(&self) -> Option<&str> {
        let engines = self.accepted_managers();
        let mut names = engines.iter().map(|engine| engine.name);
        if names.clone().any(|name| name == "npm") {
            return None;
        }
        names.find(|name| ["pnpm", "yarn"].contains(name))
    }

    fn accepted_managers(&self) -> Vec<Engine<'_>> {
        let entries = match &self.json["devEngines"]["packageManager"] {
            Value::Array(entries) => entries.as_slice(),
            entry => std::slice::from_ref(entry),
        };
        let engines = entries.iter().filter_map(|entry| {
            Some(Engine {
                name: entry["name"].as_str()?,
                version: entry["version"].as_str(),
            })
        });
        engines.collect()
    }
}

/// Returns every string in `value`, however deeply it is nested.
fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(fields) => fields.values().flat_map(strings_in).collect(),
        _ => Vec::new(),
    }
}
