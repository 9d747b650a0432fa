//! Decides which untracked files stay out of a change, although git does not ignore them.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// GitHub refuses a push that has a larger file.
const MAX_FILE_BYTES: u64 = 100 << 20;

/// A file such as `.env.example` shows which variables exist, and holds no real values.
const TEMPLATE_WORDS: [&str; 8] = [
    "defaults", "dist", "example", "sample", "schema", "template", "tmpl", "tpl",
];

/// Files with these names hold logins or private keys.
const SECRET_NAMES: [&str; 12] = [
    ".git-credentials",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    "_netrc",
    "id_dsa",
    "id_ecdsa",
    "id_ecdsa_sk",
    "id_ed25519",
    "id_ed25519_sk",
    "id_rsa",
];
const KEY_EXTENSIONS: [&str; 7] = ["jks", "key", "keystore", "p12", "pem", "pfx", "ppk"];
/// A key in a folder with one of these words in its name is made up for the tests.
const TEST_FOLDER_WORDS: [&str; 8] = [
    "fixture", "fixtures", "spec", "specs", "test", "testdata", "testing", "tests",
];

/// The reason why an untracked path is left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    /// Its name shows that it holds environment variables, a login or a private key.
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
        if may_hold_credentials(path) {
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

/// Whether a file's name shows that it holds environment variables, a login or a private key.
pub fn may_hold_credentials(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    is_environment_file(&name) || is_secret(path)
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

fn is_secret(path: &Path) -> bool {
    let path = path.to_string_lossy().to_lowercase();
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", &path));
    let mut folder_words = folder.split(|c: char| !c.is_alphanumeric());
    if folder_words.any(|word| TEST_FOLDER_WORDS.contains(&word)) {
        return false;
    }
    let (_, extension) = name.rsplit_once('.').unwrap_or_default();
    SECRET_NAMES.contains(&name) || KEY_EXTENSIONS.contains(&extension)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_logins_are_left_out_unless_they_are_test_data() {
        let omission = |path: &str| Omission::of(Path::new("missing"), Path::new(path));

        for path in [
            "tls.PEM",
            "latest/tls.key",
            "deploy/id_rsa",
            ".npmrc",
            "a/.netrc",
        ] {
            assert_eq!(omission(path), Some(Omission::Credentials), "{path}");
        }
        for path in [
            "tests/tls.pem",
            "a/__fixtures__/.npmrc",
            "id_rsa.pub",
            "key",
            "key.rs",
        ] {
            assert_eq!(omission(path), None, "{path}");
        }
    }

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
