//! Reads a `package.json` file.

use patchproof_sdk::repo;
use serde_json::Value;

const BYTE_ORDER_MARK: char = '\u{feff}';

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

    pub fn depends_on(&self, name: &str) -> bool {
        ["dependencies", "devDependencies", "peerDependencies"]
            .iter()
            .any(|section| !self.json[section][name].is_null())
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
