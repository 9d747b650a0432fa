//! Reads a `package.json` file.

use patchproof_sdk::repo;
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
}

impl Package {
    pub fn read(folder: &str) -> Self {
        Self::parse(&repo::text(folder, "package.json").unwrap_or_default())
    }

    pub fn parse(text: &str) -> Self {
        let text = text.trim_start_matches(BYTE_ORDER_MARK);
        Self {
            json: serde_json::from_str(text).unwrap_or_default(),
        }
    }

    pub fn name(&self) -> Option<&str> {
        self.json["name"].as_str()
    }

    /// Returns the command line of the script with this name.
    pub fn script(&self, name: &str) -> Option<&str> {
        self.json["scripts"][name].as_str()
    }

    pub fn script_names(&self) -> impl Iterator<Item = &str> {
        let scripts = self.json["scripts"].as_object();
        scripts.into_iter().flatten().map(|(name, _)| name.as_str())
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

    /// Returns the folders of the dependencies that are given by a path, relative to the package.
    pub fn linked_folders(&self) -> impl Iterator<Item = &str> {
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
    pub fn may_use_copies(&self) -> bool {
        let mut options = self.json["dependenciesMeta"]
            .as_object()
            .into_iter()
            .flatten();
        self.linked_folders().next().is_some()
            || options.any(|(_, option)| option["injected"] == true)
    }

    /// Returns the files that an import of this package may load, relative to the package.
    pub fn entry_points(&self) -> Vec<&str> {
        let mut files = strings_in(&self.json["main"]);
        files.extend(strings_in(&self.json["exports"]));
        files.retain(|file| !file.contains('*') && !file.ends_with(".d.ts"));
        files
    }

    /// Returns the globs for the folders of the workspace's packages.
    pub fn workspace_patterns(&self) -> Vec<String> {
        let workspaces = &self.json["workspaces"];
        let patterns = strings_in(workspaces.get("packages").unwrap_or(workspaces));
        patterns.into_iter().map(str::to_owned).collect()
    }

    pub fn has_workspaces(&self) -> bool {
        !self.json["workspaces"].is_null()
    }

    /// Returns the version in a `packageManager` field such as `pnpm@9.1.0+sha512.abc`, if that
    /// field names `manager`.
    pub fn declared_version_of(&self, manager: &str) -> Option<&str> {
        let declaration = self.json["packageManager"].as_str()?;
        let version_and_hash = declaration.strip_prefix(manager)?.strip_prefix('@')?;
        version_and_hash.split('+').next()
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
