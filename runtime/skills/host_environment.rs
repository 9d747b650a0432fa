//! Looks up programs, paths and variables in the user's environment.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// One of these bits is set in a file's mode if anyone may execute it.
const EXECUTE_BITS: u32 = 0o111;

/// The user's environment variables, which `cli` reads once and passes down.
#[derive(Clone, Default)]
pub struct HostEnvironment(pub BTreeMap<String, String>);

impl HostEnvironment {
    /// Returns the first executable file called `name` on the user's `PATH`.
    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        self.path_folders()
            .map(|folder| folder.join(name))
            .find(|path| is_executable_file(path))
    }

    /// Returns the absolute folders on the user's `PATH`, in order.
    pub(super) fn path_folders(&self) -> impl Iterator<Item = PathBuf> {
        let path = self.0.get("PATH").map_or("", String::as_str);
        std::env::split_paths(path).filter(|folder| folder.is_absolute())
    }

    /// Returns the values of those variables among `names` that are set.
    pub(super) fn select_variables<'a>(
        &self,
        names: impl IntoIterator<Item = &'a str>,
    ) -> BTreeMap<String, String> {
        let mut variables = BTreeMap::new();
        for name in names {
            if let Some(value) = self.0.get(name) {
                variables.insert(name.to_owned(), value.clone());
            }
        }
        variables
    }

    /// Expands a path that starts with `/`, `~` or a `$VARIABLE`. Returns `None` unless the result
    /// is absolute and exists.
    pub(super) fn expand_path(&self, pattern: &str) -> Option<PathBuf> {
        let (first_part, rest) = pattern.split_once('/').unwrap_or((pattern, ""));
        let variable = match first_part {
            "~" => Some("HOME"),
            _ => first_part.strip_prefix('$'),
        };

        let path: PathBuf = match variable {
            Some(variable) => {
                let path = Path::new(self.0.get(variable)?).join(rest);
                // This drops the trailing slash that joining an empty `rest` leaves.
                path.components().collect()
            }
            None => pattern.into(),
        };
        (path.is_absolute() && path.exists()).then_some(path)
    }

    /// Works like [`Self::expand_path`], except that one part of `pattern` may end in `*`. The
    /// result is sorted.
    pub fn expand_wildcard(&self, pattern: &str) -> Vec<PathBuf> {
        let (stem, rest) = pattern.split_once('*').unwrap_or_default();
        let wildcard = stem.rsplit_once('/');
        let Some((parent, name_prefix)) = wildcard else {
            return self.expand_path(pattern).into_iter().collect();
        };

        let Some(parent) = self.expand_path(parent) else {
            return Vec::new();
        };
        let Ok(entries) = parent.read_dir() else {
            return Vec::new();
        };
        let mut paths = Vec::new();
        for entry in entries.flatten() {
            let mut path = entry.path();
            path.extend(Path::new(rest.trim_start_matches('/')));
            if entry.file_name().to_string_lossy().starts_with(name_prefix) && path.exists() {
                paths.push(path);
            }
        }
        paths.sort();
        paths
    }
}

fn is_executable_file(path: &Path) -> bool {
    let Ok(metadata) = path.metadata() else {
        return false;
    };
    metadata.is_file() && metadata.permissions().mode() & EXECUTE_BITS != 0
}
