//! Reads which Go a project asks for. Go is backward compatible, so every version is a minimum.

use patchproof_sdk::recipes::SourceKind;

use crate::reader::Versions;
use crate::search::{Language, Search};
use crate::{files, version};

pub const LANGUAGE: Language = Language {
    name: "go",
    toolchain: "go",
    tool_names: &["go", "golang"],
    read_version,
    version_files: &[(".go-version", |text| files::read_lines(text, read_version))],
    read_manifests,
};

/// A workspace must ask for at least as much as each of its modules, so it comes first.
fn read_manifests(search: &mut Search) {
    search.read_upwards(SourceKind::Manifest, &[("go.work", read_go_line)]);
    search.read_upwards(SourceKind::Manifest, &[("go.mod", read_go_line)]);
}

fn read_version(word: &str) -> Versions {
    match word {
        "system" | "stable" | "latest" => Vec::new(),
        _ => version::minimum(word.trim_start_matches("go")),
    }
}

/// The `toolchain` line is only a suggestion, and is not read.
fn read_go_line(text: &str) -> Versions {
    let version = text.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        words.next().filter(|word| *word == "go").and(words.next())
    });
    version.map(version::minimum).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use crate::tests::{check, describe};

    #[test]
    fn every_version_is_a_minimum() {
        check(&[
            (".go-version", "go1.22.3", ">=1.22.3"),
            (
                "go.mod",
                "module m\n// go 1.1\ngo 1.22 // why\ntoolchain go1.99.0",
                ">=1.22",
            ),
            ("go.mod", "go\t1.21rc2", ">=1.21"),
            ("go.mod", "module m", ""),
        ]);
        let workspace = [("go.mod", "go 1.21"), ("go.work", "go 1.23")];
        assert_eq!(describe(&workspace), ">=1.23; >=1.21");
    }
}
