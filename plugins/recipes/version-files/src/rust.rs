//! Reads which Rust a project asks for.

use patchproof_sdk::recipes::SourceKind;

use crate::files::{self, read_setting, read_toml};
use crate::reader::Versions;
use crate::search::{Language, Search};
use crate::version;

pub const LANGUAGE: Language = Language {
    name: "rust",
    toolchain: "rust",
    tool_names: &["rust"],
    read_version: read_channel,
    // rustup prefers the file with the older name.
    version_files: &[
        ("rust-toolchain", read_toolchain_file),
        ("rust-toolchain.toml", read_toolchain_file),
    ],
    read_manifests,
};

fn read_manifests(search: &mut Search) {
    search.read_upwards(SourceKind::Manifest, &[("Cargo.toml", read_cargo_toml)]);
}

/// The older form of the file has only the channel's name.
fn read_toolchain_file(text: &str) -> Versions {
    if !files::lines(text).any(|line| line.contains(['=', '['])) {
        return files::read_lines(text, read_channel);
    }
    read_toml(text, |file| {
        let toolchain = &file["toolchain"];
        if toolchain.get("path").is_some() {
            return vec![Err("the file names a toolchain by its path".into())];
        }
        read_setting(&toolchain["channel"], read_channel)
    })
}

/// Code for the nightly channel builds with no other. Any numbered release is a stable one.
fn read_channel(channel: &str) -> Versions {
    match channel.split('-').next() {
        Some("nightly") => version::name(channel),
        Some(name @ ("stable" | "beta")) => vec![Ok(name.into()), Ok("*".into())],
        _ => version::pin(channel),
    }
}

/// A package that inherits the setting has a table in its place. The workspace then has the value,
/// in this file or in one above.
fn read_cargo_toml(text: &str) -> Versions {
    read_toml(text, |manifest| {
        let tables = [&manifest["package"], &manifest["workspace"]["package"]];
        let version = tables.iter().find_map(|it| it["rust-version"].as_str());
        version.map(version::minimum).unwrap_or_default()
    })
}

#[cfg(test)]
mod tests {
    use crate::tests::check;

    #[test]
    fn a_channel_is_a_pin_or_a_name_and_the_manifest_gives_a_minimum() {
        let inherited = "package.rust-version.workspace = true\n\
                         workspace.package.rust-version = '1.80'";
        check(&[
            ("rust-toolchain", "1.89.0\n", "1.89.0"),
            ("rust-toolchain", "nightly-2025-01-31", "nightly-2025-01-31"),
            (
                "rust-toolchain",
                "[toolchain]\nchannel = 'stable'",
                "stable | *",
            ),
            ("rust-toolchain.toml", "toolchain.channel = '1.89'", "1.89"),
            (
                "rust-toolchain.toml",
                "toolchain.components = ['clippy']",
                "",
            ),
            (
                "rust-toolchain.toml",
                "toolchain.channel = 'esp'",
                "`esp` is not a version",
            ),
            (
                "Cargo.toml",
                "[package]\nrust-version = '1.74.1'",
                ">=1.74.1",
            ),
            ("Cargo.toml", inherited, ">=1.80"),
        ]);
    }
}
