//! Decides which untracked files stay out of a change, although git does not ignore them.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// GitHub refuses a push that has a larger file.
const MAX_FILE_BYTES: u64 = 100 << 20;

/// A file such as `.env.example` shows which variables exist, and holds no real values.
const TEMPLATE_WORDS: [&str; 8] = [
    "defaults", "dist", "example", "sample", "schema", "template", "tmpl", "tpl",
];

/// The reason why an untracked path is left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    /// It is a file of environment variables, which usually holds credentials.
    Credentials,
    TooLarge,
    /// It is another clone, and not a submodule.
    NestedRepository,
}

impl Omission {
    /// Judges a `path` that `git ls-files --others` has listed in the working tree at `root`.
    pub(super) fn of(root: &Path, path: &Path) -> Option<Self> {
        // Git lists a folder only if it is a repository, into which it does not look.
        if path.as_os_str().as_bytes().ends_with(b"/") {
            return Some(Self::NestedRepository);
        }
        if is_environment_file(&path.file_name()?.to_string_lossy()) {
            return Some(Self::Credentials);
        }
        let metadata = root.join(path).symlink_metadata().ok()?;
        (metadata.len() > MAX_FILE_BYTES).then_some(Self::TooLarge)
    }

    /// Completes the sentence "Untracked files are left out if they ...".
    pub fn condition(self) -> String {
        match self {
            Self::Credentials => "may hold credentials".into(),
            Self::TooLarge => format!("are over {} MiB", MAX_FILE_BYTES >> 20),
            Self::NestedRepository => "are in another repository".into(),
        }
    }
}

fn is_environment_file(name: &str) -> bool {
    let name = name.to_lowercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).collect();
    if words.iter().any(|word| TEMPLATE_WORDS.contains(word)) {
        return false;
    }
    let is_hidden_variant = matches!(words[..], ["", "env" | "envrc" | "flaskenv", ..]);
    is_hidden_variant || name.ends_with(".env") || name.starts_with(".dev.vars")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_of_variables_are_told_from_their_templates_and_from_code() {
        for name in [
            ".env",
            ".ENV",
            ".env.local",
            ".env.production.local",
            ".env-staging",
            ".env_old",
            ".env~",
            ".envrc",
            "secrets.env",
            ".dev.vars",
        ] {
            assert!(is_environment_file(name), "{name}");
        }
        for name in [
            ".env.example",
            ".env.local.sample",
            ".env-template",
            ".env.dist",
            "example.env",
            "env",
            "env.rs",
            "test.env.rs",
            ".environment",
        ] {
            assert!(!is_environment_file(name), "{name}");
        }
    }
}
