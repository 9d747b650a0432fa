//! Reads which Node.js a project asks for.

use patchproof_sdk::recipes::SourceKind;

use crate::files::{self, read_json, read_setting};
use crate::range::{self, Notation};
use crate::reader::Versions;
use crate::search::{Language, Search};
use crate::version;

pub const LANGUAGE: Language = Language {
    name: "javascript",
    toolchain: "node",
    tool_names: &["node", "nodejs"],
    read_version,
    version_files: &[
        (".nvmrc", read_version_file),
        (".node-version", read_version_file),
        ("package.json", read_volta),
    ],
    read_manifests,
};

/// These are the releases with long-term support, the newest first.
const LTS_RELEASES: [(&str, &str); 12] = [
    ("lithium", "26"),
    ("krypton", "24"),
    ("jod", "22"),
    ("iron", "20"),
    ("hydrogen", "18"),
    ("gallium", "16"),
    ("fermium", "14"),
    ("erbium", "12"),
    ("dubnium", "10"),
    ("carbon", "8"),
    ("boron", "6"),
    ("argon", "4"),
];
/// A name such as `lts/*` meant an older release when the commit was made, so this many will do.
const RECENT_LTS_COUNT: usize = 3;
/// From this major version on, pnpm does not start on a Node.js older than the next constant.
const FIRST_DEMANDING_PNPM: u32 = 11;
const MIN_NODE_FOR_PNPM: &str = "22.13";

fn read_manifests(search: &mut Search) {
    search.read_upwards(SourceKind::Manifest, &[("package.json", read_for_pnpm)]);
    search.read_upwards(SourceKind::Manifest, &[("package.json", read_engines)]);
}

/// nvm allows settings such as `key=value` beside the version.
fn read_version_file(text: &str) -> Versions {
    let is_setting = |line: &str| line.starts_with(char::is_alphabetic) && line.contains('=');
    let lines = files::lines(text).filter(|line| !is_setting(line));
    lines.flat_map(read_version).collect()
}

fn read_version(text: &str) -> Versions {
    let lower_case = text.to_lowercase();
    let alias = lower_case
        .trim_start_matches("lts/")
        .trim_start_matches("lts-");
    if let Some((_, major)) = LTS_RELEASES.iter().find(|(name, _)| *name == alias) {
        return version::pin(major);
    }

    let recent_releases = |skipped_count| {
        let releases = LTS_RELEASES.iter().skip(skipped_count);
        releases.take(RECENT_LTS_COUNT).map(|(_, major)| *major)
    };
    if let Some(Ok(steps_back)) = lower_case.strip_prefix("lts/-").map(str::parse) {
        return recent_releases(steps_back).flat_map(version::pin).collect();
    }
    match alias {
        "system" | "default" => Vec::new(),
        "lts" | "*" => recent_releases(0).flat_map(version::pin).collect(),
        "node" | "stable" | "latest" | "current" => {
            version::minimum(recent_releases(0).next_back().unwrap_or_default())
        }
        _ if text.contains(['<', '>', '=', '^', '~', '|']) => read_range(text),
        _ => version::pin(text),
    }
}

fn read_range(range: &str) -> Versions {
    range::convert(range, Notation::Npm)
}

fn read_volta(text: &str) -> Versions {
    read_json(text, |package| {
        read_setting(&package["volta"]["node"], read_version)
    })
}

/// `devEngines` is for those who work on the package, and so outranks `engines`.
fn read_engines(text: &str) -> Versions {
    read_json(text, |package| {
        let mut runtimes = files::one_or_many(&package["devEngines"]["runtime"]).iter();
        let node = runtimes.find(|runtime| runtime["name"] == "node");
        let range = node.and_then(|node| node.get("version"));
        read_setting(range.unwrap_or(&package["engines"]["node"]), read_range)
    })
}

/// A library's `engines` speaks to its users, and may allow a Node.js that its own pnpm refuses.
fn read_for_pnpm(text: &str) -> Versions {
    read_json(text, |package| {
        let manager = package["packageManager"].as_str().unwrap_or_default();
        let pnpm_major = manager.strip_prefix("pnpm@").and_then(first_number);
        if pnpm_major < Some(FIRST_DEMANDING_PNPM) {
            return Vec::new();
        }

        let is_recent = |range: &String| first_number(range) >= first_number(MIN_NODE_FOR_PNPM);
        let mut versions = read_engines(text);
        versions.retain(|version| version.as_ref().is_ok_and(is_recent));
        if versions.is_empty() {
            return version::minimum(MIN_NODE_FOR_PNPM);
        }
        versions
    })
}

fn first_number(text: &str) -> Option<u32> {
    let mut parts = text.split(|character: char| !character.is_ascii_digit());
    parts.find_map(|part| part.parse().ok())
}

#[cfg(test)]
mod tests {
    use crate::tests::check;

    #[test]
    fn a_version_file_may_use_the_names_of_nvm() {
        check(&[
            (".nvmrc", "v22\nmirror=none", "22"),
            (".node-version", "20.11.1", "20.11.1"),
            (".node-version", "20.x", "20"),
            (".node-version", ">=20", ">=20"),
            (".nvmrc", "lts/Iron", "20"),
            (".nvmrc", "lts/*", "26 | 24 | 22"),
            (".nvmrc", "lts/-1", "24 | 22 | 20"),
            (".nvmrc", "node", ">=22"),
            (".nvmrc", "system", ""),
            (".nvmrc", "lts/gold", "`lts/gold` is not a version"),
        ]);
    }

    #[test]
    fn a_package_may_name_it_in_three_places() {
        let file = "package.json";
        let runtimes = r#"{"engines": {"node": ">=8"}, "devEngines": {"runtime":
            [{"name": "bun", "version": "1"}, {"name": "node", "version": "^22"}]}}"#;
        check(&[
            (
                file,
                r#"{"volta": {"node": "22.1.0"}, "engines": {"node": ">= 18"}}"#,
                "22.1.0; >=18",
            ),
            (file, runtimes, "22"),
            (
                file,
                r#"{"devEngines": {"runtime": {"name": "node"}}, "engines": {"node": 20}}"#,
                "20",
            ),
            (file, r#"{"engines": ["node"]}"#, ""),
        ]);
    }

    #[test]
    fn a_recent_pnpm_rules_out_an_old_node() {
        for (pnpm, engines, expected) in [
            ("10.1.0", ">=12", ">=12"),
            ("11.3.0", ">=12", ">=22.13; >=12"),
            ("11.3.0", ">=24", ">=24; >=24"),
        ] {
            let package = format!(
                r#"{{"packageManager": "pnpm@{pnpm}", "engines": {{"node": "{engines}"}}}}"#
            );
            check(&[("package.json", &package, expected)]);
        }
    }
}
