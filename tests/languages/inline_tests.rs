//! Checks that a test which is written among the code counts as a test, so that editing only what
//! it expects fixes nothing.

use serde_json::json;

use super::toolchains::{has_tool, run_verify, world_with_toolchains};
use crate::support::World;

/// A project whose `add` uses the operator `OP`, and whose tests expect `add(2, 3)` to be `SUM`.
type Files<'a> = &'a [(&'a str, &'a str)];

fn write_version(world: &World, files: Files, operator: &str, sum: &str) {
    for (path, template) in files {
        let text = template.replace("OP", operator).replace("SUM", sum);
        world.write_file(&format!("clone/{path}"), text);
    }
}

/// Commits a version whose `test_count` tests all fail, and tries two patches on it.
fn check(files: Files, test_count: usize) {
    let world = world_with_toolchains(&[("README", "")]);
    write_version(&world, files, "-", "5");
    world.commit();

    // The code is only spelled differently, so the edited expectations are what makes them pass.
    write_version(&world, files, "+ 0 -", "-1");
    let result = run_verify(&world);
    result.assert_status("unverified", 3);
    let evidence = &result.json["evidence"];
    assert_eq!(evidence["fixed"], json!([]));
    assert_eq!(evidence["base"]["failed"], test_count);
    assert_eq!(evidence["after"]["passed"], test_count);

    // With a real fix, the same edits must leave both halves of each file in working order.
    write_version(&world, files, "+", "0x5");
    let result = run_verify(&world);
    result.assert_status("verified", 0);
    let fixed_tests = result.json["evidence"]["fixed"].as_array().unwrap();
    assert_eq!(fixed_tests.len(), test_count, "{}", result.stdout);
    assert!(fixed_tests.iter().all(|test| test["basis"] == "test"));
}

#[test]
fn in_rust_doctests_nested_modules_and_test_programs_are_tests() {
    if !has_tool("cargo --version") {
        return;
    }
    let manifest = "[package]\nname = 'calc'\nversion = '1.0.0'\nedition = '2021'\n\
                    [[test]]\nname = 'drive'\npath = 'drive.rs'\nharness = false\n";
    let library = "\
//! ```
//! assert_eq!(calc::add(2, 3), SUM);
//! ```

#[doc = include_str!(\"../GUIDE.md\")]
pub fn add(a: i32, b: i32) -> i32 { a OP b }

pub struct Sum;
impl Sum {
    /// ```
    /// assert_eq!(calc::Sum::of(2, 3), SUM);
    /// ```
    #[inline]
    pub fn of(a: i32, b: i32) -> i32 { add(a, b) }
}

mod inner {
    #[cfg(test)]
    mod tests {
        #[test]
        fn adds() { assert_eq!(crate::add(2, 3), SUM) }
    }
}

macro_rules! case {
    ($name:ident, $sum:expr) => { #[test] fn $name() { assert_eq!(add(2, 3), $sum) } };
}
case!(from_a_macro, SUM);

#[cfg(test)]
mod checks;
";
    let files = [
        ("Cargo.toml", manifest),
        ("src/lib.rs", library),
        (
            "src/checks.rs",
            "#[test]\nfn adds() { assert_eq!(crate::add(2, 3), SUM) }\n",
        ),
        (
            "drive.rs",
            "fn main() { assert_eq!(calc::add(2, 3), SUM) }\n",
        ),
        ("GUIDE.md", "```\nassert_eq!(calc::add(2, 3), SUM);\n```\n"),
    ];
    check(&files, 7);
}

#[test]
fn in_python_doctests_and_golden_files_are_tests() {
    let module = "\
# A comment may come first.
\"\"\"
>>> add(2, 3) == SUM
True
\"\"\"

def add(a, b):
    return a OP b

class Sum:
    @staticmethod
    def of(a, b):
        \"\"\"Add.

        >>> Sum.of(2, 3) == SUM
        True
        \"\"\"
        return add(a, b)
";
    let tests = "\
import doctest, unittest, calc

class Golden(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(calc.add(2, 3), int(open('sum.expected').read(), 0))

def load_tests(loader, tests, pattern):
    tests.addTests([doctest.DocTestSuite(calc), doctest.DocFileSuite('guide.rst')])
    return tests
";
    let files = [
        ("calc.py", module),
        ("test_calc.py", tests),
        (
            "guide.rst",
            ">>> import calc\n>>> calc.add(2, 3) == SUM\nTrue\n",
        ),
        ("sum.expected", "SUM"),
    ];
    check(&files, 4);
}

#[test]
fn vitest_runs_tests_in_the_source_and_ignores_a_coverage_threshold() {
    if !has_tool("npm --version") {
        return;
    }
    let manifest = r#"{"type": "module", "scripts": {"test": "vitest run"},
        "devDependencies": {"vitest": "3.2.4", "@vitest/coverage-v8": "3.2.4"}}"#;
    let settings = "export default { test: { includeSource: ['calc.js'], \
                    coverage: { enabled: true, thresholds: { functions: 100 } } } };";
    let module = "\
export const add = (a, b) => a OP b;
export const untested = () => 0;

if (import.meta.vitest) {
  const { it, expect } = import.meta.vitest;
  it('adds', () => expect(add(2, 3)).toBe(SUM));
  it.fails('counts as skipped', () => expect(add(2, 3)).toBe(0));
}
";
    let files = [
        ("package.json", manifest),
        ("vitest.config.js", settings),
        ("calc.js", module),
    ];
    check(&files, 1);
}

#[test]
fn in_cmake_a_test_program_beside_the_code_and_its_arguments_are_tests() {
    if !has_tool("ctest --version") {
        return;
    }
    let script = "\
cmake_minimum_required(VERSION 3.21)
project(calc C)
enable_testing()
add_executable(sums sums.c calc.c)
add_test(NAME sums COMMAND sums)
add_test(NAME given COMMAND sums SUM)
";
    let program = "\
#include <stdlib.h>
int add(int, int);
int main(int n, char **v) { return add(2, 3) != (n > 1 ? strtol(v[1], 0, 0) : SUM); }
";
    let files = [
        ("calc.c", "int add(int a, int b) { return a OP b; }\n"),
        ("sums.c", program),
        ("CMakeLists.txt", script),
    ];
    check(&files, 2);
}
