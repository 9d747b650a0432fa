//! The versions of the WIT package that the host serves, and the choice of one for a component.
//!
//! To serve another version, add a folder like `v0_1` that implements [`Bindings`], and add a row
//! to [`SERVED_VERSIONS`].

use anyhow::Result;
use semver::{Comparator, Op, Prerelease, Version};
use wasmtime::component::Component;

use super::adapter::Bindings;
use super::{v0_1, v0_2};
use crate::failure::FailureKind;

/// The name of each of our interfaces starts with this, as in `patchproof:skill/repo@0.1.0`.
pub const PACKAGE_PREFIX: &str = "patchproof:skill/";

/// A version of the WIT package, with the bindings that serve it and all compatible versions.
pub struct ServedVersion {
    pub version: Version,
    pub bindings: &'static dyn Bindings,
}

/// The rows go from the oldest version to the newest.
static SERVED_VERSIONS: [ServedVersion; 2] = [
    ServedVersion {
        version: Version::new(0, 1, 0),
        bindings: &v0_1::V0_1,
    },
    ServedVersion {
        version: Version::new(0, 2, 0),
        bindings: &v0_2::V0_2,
    },
];

/// Returns the version that defines the worlds `runner`, `context` and `tool`. Later ones add to it.
fn oldest() -> &'static ServedVersion {
    let [oldest, ..] = &SERVED_VERSIONS;
    oldest
}

/// Returns the version that defines `world`.
pub fn defining(world: &str) -> &'static ServedVersion {
    match world {
        "runner" | "context" | "tool" => oldest(),
        _ => newest(),
    }
}

fn newest() -> &'static ServedVersion {
    let [.., newest] = &SERVED_VERSIONS;
    newest
}

/// Chooses the bindings for a component from the names of its imports and exports, without running
/// it. The error says whether Patchproof or the skill needs upgrading.
pub fn choose_for(component: &Component) -> Result<&'static ServedVersion> {
    let engine = component.engine();
    let component_type = component.component_type();
    let imports = component_type.imports(engine).map(|(name, _)| name);
    let exports = component_type.exports(engine).map(|(name, _)| name);
    choose_for_interfaces(imports.chain(exports))
}

/// Every version in `names` must be served, and the newest of them is chosen. A component that
/// names none of our interfaces passes here, and fails later with an error that says what it lacks.
fn choose_for_interfaces<'a>(
    names: impl IntoIterator<Item = &'a str>,
) -> Result<&'static ServedVersion> {
    let mut choice = oldest();
    for version in names.into_iter().filter_map(package_version) {
        let served = find_compatible(version).ok_or_else(|| unsupported_version_error(version))?;
        if served.version > choice.version {
            choice = served;
        }
    }
    Ok(choice)
}

/// Returns the version in an interface's name, unless the interface belongs to another package.
fn package_version(name: &str) -> Option<&str> {
    let (_interface, version) = name.strip_prefix(PACKAGE_PREFIX)?.split_once('@')?;
    Some(version)
}

fn find_compatible(version: &str) -> Option<&'static ServedVersion> {
    let version = Version::parse(version).ok()?;
    SERVED_VERSIONS
        .iter()
        .find(|served| compatible_range(&served.version).matches(&version))
}

/// Returns `^0.MINOR` before 1.0, and `^MAJOR` from then on. Neither matches a pre-release.
///
/// wasmtime resolves imports and exports by the same rule, which is why a component for 0.1.1 links
/// with the bindings of 0.1.0.
fn compatible_range(version: &Version) -> Comparator {
    Comparator {
        op: Op::Caret,
        major: version.major,
        minor: (version.major == 0).then_some(version.minor),
        patch: None,
        pre: Prerelease::EMPTY,
    }
}

fn unsupported_version_error(version: &str) -> anyhow::Error {
    let is_too_new = Version::parse(version).is_ok_and(|version| version > newest().version);
    let hint = if is_too_new {
        "Upgrade Patchproof, or install an older release of the skill."
    } else {
        "Upgrade the skill with `patchproof skills update`, or ask its author to rebuild it."
    };

    let served_versions: Vec<String> = SERVED_VERSIONS
        .iter()
        .map(|served| served.version.to_string())
        .collect();
    let message = format!(
        "it is for patchproof:skill@{version}, and this Patchproof has {}",
        served_versions.join(" and ")
    );
    FailureKind::External.error(message, hint)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::failure::Failure;

    /// Returns the chosen version, or the error with its hint.
    fn choose(names: &[&str]) -> String {
        match choose_for_interfaces(names.iter().copied()) {
            Ok(served) => served.version.to_string(),
            Err(error) => format!("{error}. {}", Failure::from_error(&error).hint.unwrap()),
        }
    }

    #[test]
    fn compatible_versions_share_their_bindings() {
        for version in ["0.1.0", "0.1.1", "0.1.27", "0.1.0+build"] {
            let name = format!("patchproof:skill/tests@{version}");
            assert_eq!(choose(&["wasi:io/poll@0.2.6", &name]), "0.1.0");
        }
    }

    #[test]
    fn an_incompatible_version_says_which_side_to_upgrade() {
        for (version, advice) in [
            ("0.9.0", "Upgrade Patchproof"),
            ("0.10.0", "Upgrade Patchproof"),
            ("1.1.0", "Upgrade Patchproof"),
            ("0.0.9", "Upgrade the skill"),
            ("0.1.0-rc1", "Upgrade the skill"),
        ] {
            let name = format!("patchproof:skill/tests@{version}");
            let error = choose(&["patchproof:skill/repo@0.1.0", &name]);
            let expected = format!(
                "it is for patchproof:skill@{version}, \
                 and this Patchproof has 0.1.0 and 0.2.0. {advice}"
            );
            assert!(error.starts_with(&expected), "{error}");
        }
    }

    #[test]
    fn the_newest_version_that_a_component_names_is_chosen() {
        let old = "patchproof:skill/tests@0.1.0";
        let new = "patchproof:skill/trees@0.2.3";
        assert_eq!(choose(&[old, new]), "0.2.0");
        assert_eq!(choose(&[new, old]), "0.2.0");
        assert_eq!(choose(&[]), "0.1.0");
    }
}
