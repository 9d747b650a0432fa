//! Reads which Python a project asks for.

use patchproof_sdk::recipes::SourceKind;

use crate::files::{self, read_setting, read_toml};
use crate::range::{self, Notation};
use crate::reader::Versions;
use crate::search::{Language, Search};
use crate::version::{self, Version};

pub const LANGUAGE: Language = Language {
    name: "python",
    toolchain: "python",
    tool_names: &["python"],
    read_version,
    version_files: &[(".python-version", read_version_file)],
    read_manifests,
};

/// The scripts of the Python runners do not work on an older release.
const OLDEST_USABLE: [u64; 3] = [3, 7, 0];
const OTHER_IMPLEMENTATIONS: [&str; 2] = ["pypy", "graalpy"];

fn read_manifests(search: &mut Search) {
    search.read_upwards(
        SourceKind::Manifest,
        &[
            ("pyproject.toml", read_pyproject),
            ("setup.cfg", read_setup_cfg),
            ("setup.py", read_setup_py),
            ("Pipfile", read_pipfile),
        ],
    );
}

/// uv allows a range on a line, and pyenv allows several versions.
fn read_version_file(text: &str) -> Versions {
    files::read_lines(text, |line| {
        if line.starts_with(['<', '>', '=', '~']) {
            return read_range(line);
        }
        line.split_whitespace().flat_map(read_version).collect()
    })
}

fn read_version(word: &str) -> Versions {
    if word == "system" {
        return Vec::new();
    }
    if OTHER_IMPLEMENTATIONS.iter().any(|it| word.starts_with(it)) {
        // uv writes `pypy@3.10` for what pyenv installs as `pypy3.10-7.3.17`.
        return version::name(&word.replace('@', ""));
    }

    let number = word
        .trim_start_matches("cpython")
        .trim_start_matches("python")
        .trim_start_matches(['-', '@']);
    match Version::parse(number) {
        Some(version) if version.end_of_series(version.count) <= OLDEST_USABLE => {
            vec![Err(format!("the runners do not work on Python {version}"))]
        }
        Some(_) => version::pin(number),
        None => version::unreadable(word),
    }
}

fn read_range(range: &str) -> Versions {
    range::convert(range, Notation::Python)
}

/// A project that has both keys uses Poetry's to narrow the standard one.
fn read_pyproject(text: &str) -> Versions {
    read_toml(text, |pyproject| {
        let poetry_range = &pyproject["tool"]["poetry"]["dependencies"]["python"];
        let standard_range = &pyproject["project"]["requires-python"];
        match (poetry_range.as_str(), standard_range.as_str()) {
            (Some(poetry), Some(standard)) => {
                let alternatives = poetry.split('|').filter(|part| !part.is_empty());
                let narrowed = alternatives.map(|part| format!("{part},{standard}"));
                read_range(&narrowed.collect::<Vec<_>>().join("||"))
            }
            (Some(poetry), None) => read_range(poetry),
            (None, _) => read_setting(standard_range, read_range),
        }
    })
}

fn read_setup_cfg(text: &str) -> Versions {
    let mut lines = files::lines(text);
    let value = lines.find_map(|line| {
        let rest = line.strip_prefix("python_requires")?;
        rest.trim_start().strip_prefix(['=', ':'])
    });
    match value {
        Some("") => read_range(lines.next().unwrap_or_default()),
        Some(range) => read_range(range),
        None => Vec::new(),
    }
}

/// Reads both `python_requires=">=3.9"` and `"python_requires": ">=3.9"`.
fn read_setup_py(text: &str) -> Versions {
    let code = files::lines(text).collect::<Vec<_>>().join(" ");
    let mut versions = Vec::new();
    for rest in code.split("python_requires").skip(1) {
        let rest = rest.trim_start_matches(['"', '\'', ']', ' ']);
        let Some(value) = rest.strip_prefix(['=', ':']) else {
            continue;
        };
        let value = value.trim_start_matches([' ', '(']);
        match files::string_literals(value).next() {
            Some(range) if value.starts_with(['"', '\'']) => return read_range(range),
            _ => versions = version::computed(),
        }
    }
    versions
}

fn read_pipfile(text: &str) -> Versions {
    read_toml(text, |pipfile| {
        let requires = &pipfile["requires"];
        let full_version = requires.get("python_full_version");
        read_setting(
            full_version.unwrap_or(&requires["python_version"]),
            read_version,
        )
    })
}

#[cfg(test)]
mod tests {
    use crate::tests::check;

    #[test]
    fn a_version_file_may_be_written_for_pyenv_or_for_uv() {
        let file = ".python-version";
        check(&[
            (file, "3.12.1\n3.11 3.10\nsystem\n", "3.12.1 | 3.11 | 3.10"),
            (file, "3.14t-dev\n3.9.1/envs/shop\n3", "3.14 | 3.9.1 | 3"),
            (file, "cpython-3.12.3-linux-x86_64-gnu", "3.12.3"),
            (
                file,
                "pypy3.10-7.3.17\npypy@3.11",
                "pypy3.10-7.3.17 | pypy3.11",
            ),
            (file, ">= 3.11, <3.13", ">=3.11, <3.13"),
            (file, "shop-env\n3.12", "3.12; `shop-env` is not a version"),
            (
                file,
                "2.7.18\n3.7",
                "3.7; the runners do not work on Python 2.7.18",
            ),
            (file, "\n", ""),
        ]);
    }

    #[test]
    fn each_manifest_gives_its_range() {
        let standard = "[project]\nrequires-python = '>=3.9'\n";
        let poetry = "[tool.poetry.dependencies]\npython = '~3.8 || ~3.11'";
        check(&[
            ("pyproject.toml", standard, ">=3.9"),
            ("pyproject.toml", poetry, "3.11 | 3.8"),
            ("pyproject.toml", &format!("{standard}{poetry}"), "3.11"),
            ("pyproject.toml", "project = 1", ""),
            ("setup.cfg", "[options]\npython_requires = >=3.8", ">=3.8"),
            (
                "setup.cfg",
                "[options]\npython_requires =\n  >=3.8",
                ">=3.8",
            ),
            (
                "setup.py",
                "# python_requires='2'\nsetup(python_requires=(\n'>=3.8'))",
                ">=3.8",
            ),
            (
                "setup.py",
                "setup(**{\"python_requires\": \"~=3.8\"})",
                ">=3.8, <4",
            ),
            (
                "setup.py",
                "setup(python_requires=A, b='1')",
                "the file computes the version",
            ),
            ("Pipfile", "[requires]\npython_version = '3.11'", "3.11"),
        ]);
    }
}
