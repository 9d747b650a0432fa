//! Names the packages in a project's folder that have tests which `cargo test` there leaves out.

use patchproof_sdk::path;
use patchproof_sdk::recipes::{Omission, Source, SourceKind};

use crate::arguments::Arguments;
use crate::classify::may_define_tests;
use crate::packages::{self, Package};

/// A package is a sample, a fixture or third-party code if a folder's name has one of these words.
const SAMPLE_WORDS: &str = "bench benches benchmark benchmarks demo demos doc docs example examples \
    fixture fixtures fuzz fuzzer fuzzers sample samples template templates testdata third vendor \
    vendored";
/// In one of these folders, a package is a fixture unless it is a member of the workspace.
const TEST_FOLDERS: &[&str] = &["test", "tests", "test-data", "test_data", "testsuite"];

/// Returns an omission for each such package of the project at `root`.
pub fn omissions(root: &str, arguments: &Arguments) -> Vec<Omission> {
    let packages = packages::read_all(root);
    let tested_with = |arguments: &Arguments| packages::tested(&packages, root, arguments);
    let members = tested_with(&Arguments::parse(&["--workspace".into()]));
    // The host may drop arguments that narrow the run, so only those that widen it count.
    let tested = [tested_with(arguments), tested_with(&Arguments::parse(&[]))].concat();

    let mut omissions = Vec::new();
    for package in &packages {
        let is_this = |other: &&Package| other.folder == package.folder;
        let is_member = members.iter().any(is_this);
        if tested.iter().any(is_this)
            || is_chosen(root, package, arguments)
            || is_sample(root, package, is_member)
            || !packages::sources(package, &packages).any(|source| may_define_tests(&source))
        {
            continue;
        }
        let reason = if is_member {
            "it is not among the workspace's `default-members`"
        } else {
            "it is no member of the project's workspace"
        };
        omissions.push(Omission {
            what: format!("cargo test in {}", package.folder),
            reason: reason.into(),
            is_suite: true,
            source: Source {
                kind: SourceKind::Manifest,
                place: path::join(&package.folder, "Cargo.toml"),
            },
        });
    }
    omissions
}

/// The arguments can choose a package that lies outside the workspace.
fn is_chosen(root: &str, package: &Package, arguments: &Arguments) -> bool {
    let holds_package = |manifest: &&str| {
        let folder = path::resolve(root, path::split(manifest).0).filter(|folder| folder != root);
        folder.is_some_and(|folder| path::upwards(&package.folder).any(|outer| outer == folder))
    };
    let manifests = arguments.values("--manifest-path");
    packages::is_named(package, &arguments.values("--package"))
        || manifests.iter().any(holds_package)
}

fn is_sample(root: &str, package: &Package, is_member: bool) -> bool {
    let folder = path::relative(root, &package.folder).unwrap_or_default();
    let is_sample_word = |word: &str| SAMPLE_WORDS.split(' ').any(|listed| listed == word);
    let is_sample_folder = |name: &str| {
        name.starts_with(['.', '_'])
            || name.split(['-', '_']).any(is_sample_word)
            || (!is_member && TEST_FOLDERS.contains(&name))
    };
    package.manifest["package"]["metadata"]["cargo-fuzz"] == true
        || folder.split('/').any(is_sample_folder)
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;
    use crate::arguments::tests::words;

    const TEST: &str = "#[test]\nfn adds() {}";
    const DEFAULT_MEMBERS: &str = "workspace = { members = ['part'], default-members = ['.'] }";

    #[test]
    fn a_package_is_named_if_it_has_tests_that_do_not_run_and_is_no_sample() {
        for (root_settings, folder, source, arguments, is_named) in [
            ("dependencies.part.path = 'part'", "part", TEST, "", true),
            ("dependencies.part.path = 'part'", "part", "", "", false),
            ("", "part", TEST, "-p part", false),
            ("", "part", TEST, "--manifest-path part/Cargo.toml", false),
            (DEFAULT_MEMBERS, "part", TEST, "", true),
            (DEFAULT_MEMBERS, "part", TEST, "--workspace", false),
            ("workspace.members = ['part']", "part", TEST, "-p a", false),
            ("", "fuzz", TEST, "", false),
            ("", "examples/part", TEST, "", false),
            ("", "tests/part", TEST, "", false),
        ] {
            let manifest = format!("package.name = 'a'\n{root_settings}");
            repository(&[
                ("Cargo.toml", &manifest),
                ("src/lib.rs", TEST),
                (&format!("{folder}/Cargo.toml"), "package.name = 'part'"),
                (&format!("{folder}/src/lib.rs"), source),
            ]);

            let omissions = omissions("", &Arguments::parse(&words(arguments)));

            let expected_count = usize::from(is_named);
            assert_eq!(omissions.len(), expected_count, "{manifest} {arguments}");
        }
    }
}
