//! Reads the scripts and the dependencies in a `package.json`.

use patchproof_sdk::{path, repo};
use serde_json::Value;

use crate::call::{Call, read_file};

pub struct Package {
    manifest: Value,
}

impl Package {
    /// Reads the nearest `package.json`, as the package managers do.
    pub fn of(call: &Call) -> Self {
        let mut folders = call.folder.iter().flat_map(|folder| path::upwards(folder));
        let folder = folders.find(|folder| repo::has(folder, "package.json"));
        folder.map_or(
            Self {
                manifest: Value::Null,
            },
            Self::read,
        )
    }

    pub fn read(folder: &str) -> Self {
        let text = read_file(&path::join(folder, "package.json")).unwrap_or_default();
        Self {
            manifest: serde_json::from_str(&text).unwrap_or_default(),
        }
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name].as_str()
    }

    /// A pattern is a name, or the start of names with a star after it.
    pub fn scripts_matching(&self, pattern: &str) -> Vec<String> {
        let scripts = self.manifest["scripts"].as_object().into_iter().flatten();
        let matches = |name: &String| match pattern.split_once('*') {
            Some((start, _)) => name.starts_with(start),
            None => name == pattern,
        };
        scripts
            .map(|(name, _)| name.clone())
            .filter(matches)
            .collect()
    }

    pub fn depends_on(&self, name: &str) -> bool {
        let has = |table| self.manifest[table].get(name).is_some();
        has("dependencies") || has("devDependencies")
    }

    pub fn has_workspaces(&self) -> bool {
        self.manifest.get("workspaces").is_some()
    }
}
