//! Tests of the suite that runs with the Cargo features that are off by default.

use super::toolchains::{has_tool, run_verify, world_with_toolchains};

const MANIFEST: &str = concat!(
    "[package]\nname = 'shop'\nversion = '1.0.0'\nedition = '2021'\n",
    "[features]\ntax = []\nfast = []\n",
    "[[test]]\nname = 'tax'\nrequired-features = ['tax']\n",
);
const OLD_TEST: &str = "#[test]\nfn keeps() { assert_eq!(shop::total(1, 0), 1) }\n";
const NEW_TEST: &str = "#[test]\nfn adds() { assert_eq!(shop::total(5, 2), 7) }\n";

/// Returns a crate whose `total` has `body`. With all of its features, it needs a nightly compiler.
fn library(body: &str) -> String {
    format!(
        "#![cfg_attr(feature = \"fast\", feature(test))]\n\
         #[cfg(feature = \"tax\")]\n\
         pub fn total(price: i32, tax: i32) -> i32 {{ {body} }}\n\
         #[test]\n\
         fn plain() {{}}\n"
    )
}

#[test]
fn tests_behind_a_feature_can_be_fixed_and_broken() {
    if !has_tool("cargo --version") {
        return;
    }
    let world = world_with_toolchains(&[
        ("Cargo.toml", MANIFEST),
        ("src/lib.rs", &library("price - tax")),
        ("tests/tax.rs", OLD_TEST),
    ]);
    world.write_file("clone/tests/tax.rs", format!("{OLD_TEST}{NEW_TEST}"));

    world.write_file("clone/src/lib.rs", library("price + tax"));
    let sound = run_verify(&world);
    world.write_file("clone/src/lib.rs", library("7"));
    let harmful = run_verify(&world);

    sound.assert_status("verified", 0);
    assert_eq!(sound.test_names("fixed"), ["adds"]);
    harmful.assert_status("failed", 1);
    assert_eq!(harmful.test_names("broken"), ["keeps"]);
}
