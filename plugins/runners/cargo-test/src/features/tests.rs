//! Tests which suite and which omissions the features of small workspaces give.

use patchproof_sdk::testing::repository;

use super::*;
use crate::arguments::tests::words;

const GATES: &str = "#[cfg(feature = \"a\")] mod a;\n#[cfg(feature=\"b\")] mod b;\n";

/// Returns the arguments of the suite, followed by what each omission says.
fn describe(files: &[(&str, &str)], arguments: &str) -> String {
    repository(files);
    let recipe = recipe(&Project {
        root: String::new(),
        runner: "cargo-test".into(),
        language: None,
        arguments: words(arguments),
    });
    let suites = recipe.suites.iter().map(|suite| suite.arguments.join(" "));
    let omissions = recipe.omissions.iter().map(|omission| {
        let names = omission.what.trim_start_matches("cargo test --features ");
        format!("{names}: {}", omission.reason)
    });
    suites.chain(omissions).collect::<Vec<_>>().join("; ")
}

fn describe_package(features: &str, source: &str, arguments: &str) -> String {
    let manifest = format!("package.name = 'calc'\n[features]\n{features}");
    describe(
        &[("Cargo.toml", &manifest), ("src/lib.rs", source)],
        arguments,
    )
}

#[test]
fn there_is_a_suite_only_if_a_feature_that_gates_something_is_off() {
    let required = "c = []\n[[test]]\nname = 't'\nrequired-features = ['c']";
    for (features, arguments, expected) in [
        ("a = []", "", "--all-features"),
        ("a = []", "--all-features", ""),
        ("a = []\nb = []", "--features a,b", ""),
        ("a = []\nb = ['a']\ndefault = ['b']\nunused = []", "", ""),
        (
            "a = []\ndefault = ['a']",
            "--no-default-features",
            "--all-features",
        ),
        (
            "a = []\nb = []",
            "-F a --lib -- --skip x",
            "--all-features --lib -- --skip=x",
        ),
        (
            "[dependencies]\na = { version = '1', optional = true }",
            "",
            "--all-features",
        ),
        (required, "", "--all-features"),
        ("a = 5\n[dependencies", "", ""),
    ] {
        assert_eq!(
            describe_package(features, GATES, arguments),
            expected,
            "{features}"
        );
    }
}

#[test]
fn the_sources_show_which_features_cannot_work() {
    let nightly = "--features=a; b: it needs a nightly compiler";
    let refused = "--features=a; b: the code refuses it with compile_error!";
    for (source, expected) in [
        (
            "#![cfg_attr(\r\n  feature = \"b\",\r\n  feature(test)\r\n)]",
            nightly,
        ),
        ("#![cfg(feature = \"b\")]\n#![feature(test)]", nightly),
        (
            "#![cfg_attr(all(docsrs, feature = \"b\"), feature(doc_cfg))]",
            "--all-features",
        ),
        (
            "// #![cfg_attr(feature = \"b\", feature(test))]",
            "--all-features",
        ),
        (
            "#[cfg(all(feature = \"a\", feature = \"b\",))]\ncompile_error!(\"\");",
            refused,
        ),
        (
            "if #[cfg(all(unix, feature = \"b\"))] { ::core::compile_error!(\"\") }",
            refused,
        ),
        (
            "#[cfg(all(feature = \"a\", not(feature = \"b\")))] compile_error!(\"\");",
            "--all-features",
        ),
        (
            &format!("#[cfg({}", "all(".repeat(100_000)),
            "--all-features",
        ),
    ] {
        let source = format!("{source}\n{GATES}");
        assert_eq!(
            describe_package("a = []\nb = []", &source, ""),
            expected,
            "{source:.90}"
        );
    }
}

#[test]
fn the_manifest_shows_which_features_cannot_work() {
    let binding = "b = ['dep:pg']\n[dependencies]\npg = { package = 'pq-sys', optional = true }";
    for (features, expected) in [
        (
            "b = ['dependency/nightly']",
            "--features=a; b: it needs a nightly compiler",
        ),
        (binding, "--features=a; b: it needs a system library"),
        ("b = ['__tls']\n__tls = []", "--features=a,b"),
        ("b = []\nrustc-dep-of-std = []", "--features=a,b"),
    ] {
        assert_eq!(
            describe_package(&format!("a = []\n{features}"), GATES, ""),
            expected
        );
    }
}

#[test]
fn a_feature_waits_for_one_that_it_needs() {
    let refusal = "#[cfg(all(feature = \"a\", not(feature = \"b\")))] compile_error!(\"\");";

    let described = describe_package("a = []\nb = []\ndocsrs = []", refusal, "");

    assert_eq!(described, "--features=a,b");
}

#[test]
fn a_nightly_toolchain_allows_nightly_features() {
    let files = [
        ("Cargo.toml", "package.name = 'calc'\nfeatures.nightly = []"),
        (
            "src/lib.rs",
            "#![cfg_attr(feature = \"nightly\", feature(test))]",
        ),
        ("rust-toolchain.toml", "toolchain.channel = 'nightly'"),
    ];

    assert_eq!(
        describe(&files[..2], ""),
        "nightly: it needs a nightly compiler"
    );
    assert_eq!(describe(&files, ""), "--all-features");
}

#[test]
fn in_a_workspace_only_the_tested_members_count() {
    let user = "package.name = 'app'\ndependencies.calc = { path = '../calc', features = ['a'] }";
    let files = [
        ("Cargo.toml", "workspace.members = ['app', 'calc']"),
        ("app/Cargo.toml", user),
        (
            "calc/Cargo.toml",
            "package.name = 'calc'\nfeatures = { a = [], b = [], docsrs = [] }",
        ),
        ("calc/src/lib.rs", GATES),
    ];

    assert_eq!(describe(&files, ""), "--features=calc/b");
    assert_eq!(
        describe(&files, "-p calc"),
        "--package=calc --features=calc/a,calc/b"
    );
    assert_eq!(describe(&files, "-p app"), "");
}
