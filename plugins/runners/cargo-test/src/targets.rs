//! Lists the targets of a package, as Cargo finds them.

use patchproof_sdk::path;
use serde_json::Value;

use crate::packages::{Package, strings};

/// A kind of target other than the library.
struct Kind {
    /// This names both the manifest's tables and Cargo's flag.
    name: &'static str,
    folder: &'static str,
    /// Setting this key of `[package]` to false stops Cargo from searching the folder.
    discovery_key: &'static str,
    is_tested_by_default: bool,
}

const KINDS: &[Kind] = &[
    Kind {
        name: "bin",
        folder: "src/bin",
        discovery_key: "autobins",
        is_tested_by_default: true,
    },
    Kind {
        name: "test",
        folder: "tests",
        discovery_key: "autotests",
        is_tested_by_default: true,
    },
    Kind {
        name: "example",
        folder: "examples",
        discovery_key: "autoexamples",
        is_tested_by_default: false,
    },
    Kind {
        name: "bench",
        folder: "benches",
        discovery_key: "autobenches",
        is_tested_by_default: false,
    },
];
const CRATE_TYPES_WITH_DOCTESTS: &[&str] = &["lib", "rlib", "proc-macro"];
pub const LIBRARY_FLAG: &str = "--lib";

/// A library or a program that Cargo builds from one crate.
pub struct Target {
    /// This chooses the target, and those of the same kind and name in other packages.
    pub flag: String,
    /// This is the crate's first source file, such as `src/lib.rs`.
    pub crate_root: String,
    /// This says whether a plain `cargo test` runs the target's tests.
    pub is_tested: bool,
    /// This says whether a plain `cargo test` runs the target's doctests.
    pub is_doctested: bool,
    /// This is false with `harness = false`.
    pub uses_libtest: bool,
}

/// Returns the targets of `package`. `sources` are the sorted paths of the tree's Rust files.
pub fn of(package: &Package, sources: &[String]) -> Vec<Target> {
    let mut targets: Vec<Target> = library(package, sources).into_iter().collect();
    for kind in KINDS {
        targets.extend(programs(package, kind, sources));
    }
    targets
}

fn library(package: &Package, sources: &[String]) -> Option<Target> {
    let table = &package.manifest["lib"];
    let file = table["path"].as_str().unwrap_or("src/lib.rs");
    let crate_root = path::resolve(&package.folder, file)?;
    sources.binary_search(&crate_root).ok()?;

    let crate_types = &table["crate-type"];
    let can_have_doctests = crate_types.is_null()
        || strings(crate_types).any(|name| CRATE_TYPES_WITH_DOCTESTS.contains(&name));
    Some(Target {
        flag: LIBRARY_FLAG.into(),
        crate_root,
        is_tested: table["test"] != false,
        is_doctested: can_have_doctests && table["doctest"] != false,
        uses_libtest: table["harness"] != false,
    })
}

fn programs(package: &Package, kind: &Kind, sources: &[String]) -> Vec<Target> {
    let target = |name: &str, crate_root: &str, table: &Value| Target {
        flag: format!("--{}={name}", kind.name),
        crate_root: crate_root.to_owned(),
        is_tested: table["test"].as_bool().unwrap_or(kind.is_tested_by_default),
        is_doctested: false,
        uses_libtest: table["harness"] != false,
    };
    let found: Vec<(&str, &String)> = sources
        .iter()
        .filter_map(|file| Some((conventional_name(package, kind, file)?, file)))
        .collect();

    let mut targets = Vec::new();
    for table in package.manifest[kind.name].as_array().into_iter().flatten() {
        let name = table["name"].as_str().unwrap_or_default();
        let crate_root = match table["path"].as_str() {
            Some(file) => path::resolve(&package.folder, file),
            None => found
                .iter()
                .find(|(found_name, _)| *found_name == name)
                .map(|(_, file)| (*file).clone()),
        };
        targets.extend(crate_root.map(|file| target(name, &file, table)));
    }

    if package.manifest["package"][kind.discovery_key] != false {
        for (name, file) in found {
            let candidate = target(name, file, &Value::Null);
            let is_same =
                |other: &Target| other.flag == candidate.flag || other.crate_root == *file;
            if !targets.iter().any(is_same) {
                targets.push(candidate);
            }
        }
    }
    targets
}

/// Returns the name of the target that Cargo would make of `file`, if it makes one of this kind.
fn conventional_name<'a>(package: &'a Package, kind: &Kind, file: &'a str) -> Option<&'a str> {
    let file = path::relative(&package.folder, file)?;
    if kind.name == "bin" && file == "src/main.rs" {
        return Some(&package.name);
    }
    let file = path::relative(kind.folder, file)?;
    let name = file.strip_suffix("/main.rs").or(file.strip_suffix(".rs"))?;
    (!name.contains('/')).then_some(name)
}
