//! Recognises the sets of features that visibly cannot be built or tested.

use std::collections::BTreeSet;

use patchproof_sdk::repo;

use super::conditions::Condition;
use super::graph::{Feature, Graph};

pub const NOT_FOR_TESTS: &str = "it is for another kind of build";
const NEEDS_NIGHTLY: &str = "it needs a nightly compiler";
const NEEDS_LIBRARY: &str = "it needs a system library";
const IS_REFUSED: &str = "the code refuses it with compile_error!";

/// These features are for docs.rs, the standard library or a module that Python loads.
const FEATURES_OF_OTHER_BUILDS: &[&str] = &[
    "doc-cfg",
    "docs-rs",
    "docsrs",
    "extension-module",
    "rustc-dep-of-std",
];
/// These crates link to a system library or search for one, although they are not named `*-sys`.
const LIBRARY_CRATES: &[&str] = &[
    "alsa",
    "bindgen",
    "cudarc",
    "dbus",
    "ffmpeg-next",
    "gdal",
    "glib",
    "gstreamer",
    "gtk",
    "gtk4",
    "hdf5",
    "opencv",
    "pkg-config",
    "sdl2",
    "system-deps",
    "tch",
    "udev",
];
/// These `*-sys` crates need no library, build their own, or use one that most machines have.
const SELF_CONTAINED_CRATES: &[&str] = &[
    "aws-lc-sys",
    "bzip2-sys",
    "curl-sys",
    "js-sys",
    "libgit2-sys",
    "libmimalloc-sys",
    "libz-sys",
    "linux-raw-sys",
    "lz4-sys",
    "lzma-sys",
    "openssl-sys",
    "web-sys",
    "windows-sys",
    "zstd-sys",
];

/// A condition under which a package does not compile.
struct Refusal {
    package: String,
    condition: Condition,
    reason: &'static str,
}

pub struct Obstacles {
    /// This is true if the repository asks for a nightly compiler.
    is_nightly: bool,
    tested_packages: BTreeSet<String>,
    refusals: Vec<Refusal>,
}

impl Obstacles {
    pub fn new(root: &str, graph: &Graph) -> Self {
        let files = repo::find_in_each(&[root, ""], &["rust-toolchain", "rust-toolchain.toml"]);
        let names_nightly = |line: &str| {
            line.split('#')
                .next()
                .is_some_and(|setting| setting.contains("nightly"))
        };
        let texts = repo::texts(files);
        Self {
            is_nightly: texts
                .iter()
                .any(|(_, text)| text.lines().any(names_nightly)),
            tested_packages: graph
                .packages
                .iter()
                .map(|package| package.name.clone())
                .collect(),
            refusals: Vec::new(),
        }
    }

    /// Notes the conditions under which a [compact](super::conditions::compact) source file of
    /// `package` does not compile.
    pub fn read_source(&mut self, package: &str, source: &str) {
        let mut add = |condition, reason| {
            self.refusals.push(Refusal {
                package: package.to_owned(),
                condition,
                reason,
            });
        };
        for (condition, rest) in conditions_after("#[cfg(", source) {
            if is_compile_error(rest) {
                add(condition, IS_REFUSED);
            }
        }
        if self.is_nightly {
            return;
        }
        for (condition, rest) in conditions_after("#![cfg_attr(", source) {
            let attributes = rest.split(']').next().unwrap_or_default();
            if attributes.contains(",feature(") {
                add(condition, NEEDS_NIGHTLY);
            }
        }
        if source.contains("#![feature(") {
            for (condition, _) in conditions_after("#![cfg(", source) {
                add(condition, NEEDS_NIGHTLY);
            }
        }
    }

    /// Says what is in the way of the `candidate` features, and not of those that are `enabled`.
    pub fn first_new(
        &self,
        enabled: &BTreeSet<Feature>,
        candidate: &BTreeSet<Feature>,
    ) -> Option<&'static str> {
        let mut added = candidate.difference(enabled);
        added
            .find_map(|feature| self.shown_by_name(feature))
            .or_else(|| {
                let mut refusals = self.refusals.iter();
                let refusal = refusals
                    .find(|refusal| refusal.applies(candidate) && !refusal.applies(enabled))?;
                Some(refusal.reason)
            })
    }

    fn shown_by_name(&self, feature: &Feature) -> Option<&'static str> {
        let name = feature.name.replace('_', "-");
        let package = feature.package.as_str();
        let is_dependency = name.is_empty() && !self.tested_packages.contains(package);
        let is_binding = package.ends_with("-sys") && !SELF_CONTAINED_CRATES.contains(&package);

        if FEATURES_OF_OTHER_BUILDS.contains(&name.as_str())
            || package.starts_with("rustc-std-workspace-")
        {
            Some(NOT_FOR_TESTS)
        } else if !self.is_nightly && name.split('-').any(|word| word == "nightly") {
            Some(NEEDS_NIGHTLY)
        } else if is_dependency && (is_binding || LIBRARY_CRATES.contains(&package)) {
            Some(NEEDS_LIBRARY)
        } else {
            None
        }
    }
}

impl Refusal {
    fn applies(&self, features: &BTreeSet<Feature>) -> bool {
        self.condition
            .holds(&|name| features.contains(&Feature::new(&self.package, name)))
    }
}

/// Returns the condition that follows each `opening`, with the text up to the next one.
fn conditions_after<'a>(
    opening: &'a str,
    source: &'a str,
) -> impl Iterator<Item = (Condition, &'a str)> {
    source.split(opening).skip(1).filter_map(Condition::parse)
}

/// Tells whether the item after a `cfg` condition, or the first in its block, is `compile_error!`.
fn is_compile_error(after_condition: &str) -> bool {
    let item = after_condition.trim_start_matches([',', ')', ']', '{', ':']);
    let name = item
        .trim_start_matches("core::")
        .trim_start_matches("std::");
    name.starts_with("compile_error!")
}
