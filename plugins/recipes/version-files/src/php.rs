//! Reads which PHP a project asks for.

use patchproof_sdk::recipes::SourceKind;

use crate::files::{self, read_json, read_setting};
use crate::range::{self, Notation};
use crate::reader::Versions;
use crate::search::{Language, Search};
use crate::version;

pub const LANGUAGE: Language = Language {
    name: "php",
    toolchain: "php",
    tool_names: &["php"],
    read_version,
    version_files: &[(".php-version", |text| files::read_lines(text, read_version))],
    read_manifests,
};

fn read_manifests(search: &mut Search) {
    search.read_upwards(SourceKind::Manifest, &[("composer.json", read_composer)]);
}

fn read_version(word: &str) -> Versions {
    match word {
        "system" => Vec::new(),
        _ => version::pin(word.trim_start_matches("php-")),
    }
}

fn read_composer(text: &str) -> Versions {
    read_json(text, |composer| {
        let read_range = |range: &str| range::convert(range, Notation::Composer);
        read_setting(&composer["require"]["php"], read_range)
    })
}

#[cfg(test)]
mod tests {
    use crate::tests::check;

    #[test]
    fn the_version_file_pins_and_composer_gives_a_range() {
        check(&[
            (".php-version", "8.3\n", "8.3"),
            (
                "composer.json",
                r#"{"require": {"php": "~8.1"}}"#,
                ">=8.1, <9",
            ),
            ("composer.json", r#"{"require": []}"#, ""),
        ]);
    }
}
