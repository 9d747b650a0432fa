//! Reads which Java a project asks for. Vendors number their updates differently, so only the
//! feature release counts, such as 17.

mod gradle;
mod maven;
mod release;

use patchproof_sdk::path;
use patchproof_sdk::recipes::SourceKind;

use crate::files;
use crate::reader::Versions;
use crate::search::{Language, Search};
use crate::version;
use release::feature_release;

pub const LANGUAGE: Language = Language {
    name: "java",
    toolchain: "java",
    tool_names: &["java"],
    read_version,
    version_files: &[
        (".java-version", |text| {
            files::read_lines(text, read_version)
        }),
        (".sdkmanrc", read_sdkmanrc),
    ],
    read_manifests,
};

fn read_manifests(search: &mut Search) {
    search.read_upwards(SourceKind::Manifest, &[("pom.xml", maven::read_pom)]);
    for folder in path::upwards(search.root) {
        if let Some((file, versions)) = gradle::read_build(folder) {
            search.record(SourceKind::Manifest, file, versions);
        }
    }
}

fn read_sdkmanrc(text: &str) -> Versions {
    let version = files::property(text, "java");
    version.map(read_version).unwrap_or_default()
}

/// The name of a vendor may stand before or after the version, as in `temurin-17.0.2+8`.
fn read_version(word: &str) -> Versions {
    if word == "system" {
        return Vec::new();
    }
    // Older releases of GraalVM have numbers of their own, as in `22.3.r17-grl` and `22.3+java17`.
    let graal_release = [".r", "+java"]
        .iter()
        .find_map(|marker| feature_release(word.split_once(marker)?.1));
    match graal_release.or_else(|| word.split('-').find_map(feature_release)) {
        Some(release) => vec![Ok(release.to_string())],
        None => version::unreadable(word),
    }
}

#[cfg(test)]
mod tests {
    use crate::tests::check;

    #[test]
    fn a_vendors_name_for_a_release_gives_its_feature_release() {
        let file = ".java-version";
        check(&[
            (file, "17.0", "17"),
            (file, "1.8", "8"),
            (file, "corretto64-1.8.0.292", "8"),
            (file, "temurin-jre-21.0.2+13.0.LTS", "21"),
            (file, "graalvm-22.3.0+java17", "17"),
            (file, "temurin", "`temurin` is not a version"),
            (
                ".sdkmanrc",
                "# java=8\nmaven=3.9.6\njava = 21.0.2-tem",
                "21",
            ),
            (".sdkmanrc", "java=22.3.r17-grl", "17"),
        ]);
    }
}
