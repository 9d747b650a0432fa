//! Tests a bump of a dependency with each package manager, against a registry on loopback.

use super::project::{project, verify_change, write_files};
use super::registry::{Registry, go_sum};
use crate::languages::toolchains::has_tool;
use crate::support::assert_has;

const FLAG: &[&str] = &["--allow-new-deps"];

/// Each function gives the files that name, or that expect, one minor version of the package.
struct Ecosystem {
    manifests: fn(u8) -> Vec<(&'static str, String)>,
    test: fn(u8) -> (&'static str, String),
}

fn borrow<'a>(files: &'a [(&'static str, String)]) -> Vec<(&'static str, &'a str)> {
    files.iter().map(|(path, text)| (*path, &**text)).collect()
}

impl Ecosystem {
    fn check(&self) {
        let mut base = (self.manifests)(0);
        base.push((self.test)(0));
        let mut world = project(&borrow(&base));
        let registry = Registry::serve(&mut world);
        let bump = (self.manifests)(1);

        let ran = verify_change(&world, &borrow(&bump), FLAG);
        ran.assert_status("failed", 1);
        assert_eq!(ran.test_names("broken").len(), 1, "{}", ran.stdout);

        write_files(&world, &borrow(&[(self.test)(1)]));
        world.commit();
        verify_change(&world, &borrow(&bump), FLAG).assert_status("verified", 0);

        let bump_to_nothing = (self.manifests)(9);
        verify_change(&world, &borrow(&bump_to_nothing), FLAG).assert_status("failed", 1);

        registry.go_down();
        let ran = verify_change(&world, &borrow(&bump), &[FLAG, &["--fresh"]].concat());
        ran.assert_status("error", 4);
        assert_has(&ran.reason_and_hint(), "registry cannot be reached");
    }
}

#[test]
fn a_bump_with_pip() {
    let pip = Ecosystem {
        manifests: |minor| vec![("requirements.txt", format!("minor==1.{minor}.0"))],
        test: |minor| {
            let test = format!(
                "import minor, unittest\n\
                 class T(unittest.TestCase):\n    \
                     def test_minor(self): self.assertEqual(minor.NUMBER, {minor})"
            );
            ("test_minor.py", test)
        },
    };
    pip.check();
}

#[test]
fn a_bump_with_npm() {
    let npm = Ecosystem {
        manifests: |minor| {
            let package = format!(
                r#"{{"scripts": {{"test": "node --test"}},
                    "dependencies": {{"minor": "1.{minor}.0"}}}}"#
            );
            vec![("package.json", package)]
        },
        test: |minor| {
            let test = format!(
                "require('node:test')('minor', () => \
                 require('assert').equal(require('minor').number, {minor}));"
            );
            ("minor.test.js", test)
        },
    };
    if has_tool("npm --version") {
        npm.check();
    }
}

#[test]
fn before_gets_an_added_package_beside_the_old_version_of_a_bumped_one() {
    if !has_tool("npm --version") {
        return;
    }
    let package = |dependencies: &str| {
        format!(r#"{{"scripts": {{"test": "node --test"}}, "dependencies": {{{dependencies}}}}}"#)
    };
    let test = |body: &str| format!("require('node:test')('it', () => {{ {body} }});");
    let mut world = project(&[
        ("package.json", &package(r#""minor": "1.0.0""#)),
        ("old.test.js", &test("require('minor')")),
    ]);
    let _registry = Registry::serve(&mut world);
    let patched_package = package(r#""added": "npm:minor@1.0.0", "minor": "1.1.0""#);
    let verify_with_test = |body: &str| {
        let change = [
            ("package.json", &*patched_package),
            ("new.test.js", &test(body)),
        ];
        verify_change(&world, &change, FLAG)
    };

    verify_with_test("require('added')").assert_status("unverified", 3);

    let needs_bump = "require('added'); require('assert').equal(require('minor').number, 1)";
    verify_with_test(needs_bump).assert_status("verified", 0);
}

const GO: Ecosystem = Ecosystem {
    manifests: |minor| {
        let go_mod = format!("module app\ngo 1.18\nrequire example.test/minor v1.{minor}.0\n");
        vec![("go.mod", go_mod), ("go.sum", go_sum(minor))]
    },
    test: |minor| {
        let test = format!(
            "package app\nimport (\"testing\"; \"example.test/minor\")\n\
             func TestMinor(t *testing.T) {{ if minor.Number != {minor} {{ t.Fail() }} }}\n"
        );
        ("minor_test.go", test)
    },
};

#[test]
fn a_bump_with_go() {
    if has_tool("go version") {
        GO.check();
    }
}

#[test]
fn a_module_that_only_the_patch_imports_is_fetched() {
    if !has_tool("go version") {
        return;
    }
    let test = "package app\nimport \"testing\"\n\
                func TestOne(t *testing.T) { if One != 1 { t.Fail() } }\n";
    let mut world = project(&[
        ("go.mod", "module app\ngo 1.18\n"),
        ("app.go", "package app\nconst One = 0\n"),
        ("app_test.go", test),
    ]);
    let _registry = Registry::serve(&mut world);
    let mut change = (GO.manifests)(1);
    let fix = "package app\nimport \"example.test/minor\"\nconst One = minor.Number\n";
    change.push(("app.go", fix.into()));

    verify_change(&world, &borrow(&change), FLAG).assert_status("verified", 0);
}

const CARGO: Ecosystem = Ecosystem {
    manifests: |minor| {
        let manifest = format!(
            "[package]\nname = 'app'\nversion = '1.0.0'\nedition = '2021'\n\
             [dependencies]\nminor = '=1.{minor}.0'\n"
        );
        vec![("Cargo.toml", manifest)]
    },
    test: |minor| {
        let test = format!("#[test]\nfn number() {{ assert_eq!(minor::NUMBER, {minor}); }}\n");
        ("tests/number.rs", test)
    },
};

#[test]
fn a_bump_with_cargo() {
    CARGO.check();
}

#[test]
fn a_new_example_in_the_manifest_does_not_make_a_passing_test_fixed() {
    let mut base = (CARGO.manifests)(0);
    base.push((CARGO.test)(0));
    let mut world = project(&borrow(&base));
    let _registry = Registry::serve(&mut world);

    let mut change = (CARGO.manifests)(0);
    change[0].1 += "[dev-dependencies]\nminor = '1'\n[[example]]\nname = 'demo'\n";
    change.push(("examples/demo.rs", "fn main() {}".into()));
    change.push(("tests/nothing.rs", "#[test]\nfn nothing() {}".into()));

    verify_change(&world, &borrow(&change), FLAG).assert_status("unverified", 3);
}

#[test]
fn a_manifest_may_name_a_crate_that_the_patch_adds() {
    let mut base = (CARGO.manifests)(0);
    base.push((CARGO.test)(1));
    let mut world = project(&borrow(&base));
    let _registry = Registry::serve(&mut world);

    let mut change = (CARGO.manifests)(1);
    change[0].1 += "part = { path = 'part' }\n";
    change.push((
        "part/Cargo.toml",
        "[package]\nname = 'part'\nversion = '1.0.0'".into(),
    ));
    change.push(("part/src/lib.rs", "pub fn part() {}".into()));

    verify_change(&world, &borrow(&change), FLAG).assert_status("verified", 0);
}
