//! Reads the files of asdf and mise, which name the versions of several toolchains.

use serde_json::Value;

use crate::files;
use crate::reader::{Reader, Versions};

/// These are in the order in which mise prefers them.
const MISE_FILES: &[&str] = &[
    ".mise.toml",
    "mise.toml",
    "mise/config.toml",
    ".mise/config.toml",
    ".config/mise.toml",
    ".config/mise/config.toml",
    ".rtx.toml",
];

/// How asdf and mise write one toolchain.
pub struct Tool {
    pub names: &'static [&'static str],
    pub read_version: Reader,
}

/// Returns each such file in `folder`, with the versions that it names for `tool`.
pub fn read(folder: &str, tool: &Tool) -> Vec<(String, Versions)> {
    let mut answers = Vec::new();
    for name in MISE_FILES {
        for (file, text) in files::texts(folder, name) {
            let versions = files::read_toml(&text, |mise| read_mise(mise, tool));
            answers.push((file, versions));
        }
    }
    for (file, text) in files::texts(folder, ".tool-versions") {
        answers.push((file, read_tool_versions(&text, tool)));
    }
    answers
}

fn read_mise(mise: &Value, tool: &Tool) -> Versions {
    let mut versions = Vec::new();
    for (name, entries) in mise["tools"].as_object().into_iter().flatten() {
        if !is_toolchain(name, tool) {
            continue;
        }
        for entry in files::one_or_many(entries) {
            let version = entry.as_str().or(entry["version"].as_str());
            for word in version.unwrap_or_default().split_whitespace() {
                versions.extend(read_version(word, tool));
            }
        }
    }
    versions
}

fn read_tool_versions(text: &str, tool: &Tool) -> Versions {
    let mut versions = Vec::new();
    for line in files::lines(text) {
        let mut words = line.split_whitespace();
        if words.next().is_some_and(|name| is_toolchain(name, tool)) {
            versions.extend(words.flat_map(|word| read_version(word, tool)));
        }
    }
    versions
}

/// mise lets a name start with a backend, as in `core:python`.
fn is_toolchain(name: &str, tool: &Tool) -> bool {
    let name = name.trim_start_matches("core:").trim_start_matches("asdf:");
    tool.names.contains(&name)
}

/// A word that names no version leaves the choice to the manifests.
fn read_version(word: &str, tool: &Tool) -> Versions {
    match word
        .trim_start_matches("prefix:")
        .trim_start_matches("latest:")
    {
        "system" | "latest" => Vec::new(),
        version => (tool.read_version)(version),
    }
}

#[cfg(test)]
mod tests {
    use crate::tests::check;

    #[test]
    fn each_toolchain_gets_its_own_entries() {
        check(&[
            (
                ".tool-versions",
                "# nodejs 8\npython  3.12.1 3.11 system # why\nnodejs\tlts-iron\ngolang 1.22\njq 1",
                "3.12.1 | 3.11; 20; >=1.22",
            ),
            (
                ".tool-versions",
                "ruby ref:main",
                "`ref:main` is not a version",
            ),
            ("mise.toml", "[tools]\npython = 3.10\nnode = 22", "3.10; 22"),
            (
                ".config/mise/config.toml",
                "[tools]\n'core:python' = ['3.13', { version = 'prefix:3.9' }]\nphp = 'latest'",
                "3.13 | 3.9",
            ),
            (".mise.toml", "tools.java.version = 'temurin-21'", "21"),
            ("mise.toml", "[tools", "the file is not valid TOML"),
        ]);
    }
}
