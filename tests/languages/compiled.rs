//! Tests of the runners for Go, Rust, Java and C.

use serde_json::json;

use super::sample::{BUGGY, Sample, UNPARSABLE};
use super::toolchains::{has_tool, run_test, run_verify, world_with_toolchains};
use crate::support::assert_has;
use crate::support::machine::fetched_tool;
use crate::support::sandbox::has_sandbox;

const GO_SAMPLE: Sample = Sample {
    runner: "go-test",
    probe: "go version",
    manifests: &[
        ("patchproof.toml", "test_args = ['-tags', 'sums']\n"),
        ("go.work", "go 1.20\nuse ./m\n"),
        ("m/go.mod", "module example.org/calc\n\ngo 1.20\n"),
    ],
    code_path: "m/sums/calc.go",
    code: "package sums\n\nfunc Add(a, b int) int { return a - b }\n",
    test_path: "m/sums/calc_test.go",
    // Go refuses unused imports, so the file uses both even when it has no tests.
    test_template: concat!(
        "//go:build sums\n\n",
        "package sums\n\n",
        "import \"os\"\n",
        "import \"testing\"\n\n",
        "var _ os.File\n",
        "var _ testing.T\n\n",
        "TESTS\n",
    ),
    existing_tests: concat!(
        "func TestLater(t *testing.T) { t.Skip() }\n",
        "func TestKeeps(t *testing.T) { for _, name := range []string{\"a b\", \"a b\"} { ",
        "t.Run(name, func(t *testing.T) { if Add(1, 0) != 1 { t.Fail() } }) } }",
    ),
    passed_count: 3,
    skipped_count: 1,
    regression_test: "func TestAdds(t *testing.T) { if Add(2, 3) != 5 { t.Error(\"no\") } }",
    hanging_test: concat!(
        "func TestHangs(t *testing.T) {\n",
        "\tos.Create(os.Getenv(\"TMPDIR\") + \"/hang-started\")\n",
        "\tfor {}\n",
        "}",
    ),
    timeout_seconds: 12,
};

#[test]
fn go_test_works_in_a_workspace_and_goes_on_after_a_panic() {
    if !has_tool(GO_SAMPLE.probe) {
        return;
    }
    // Both parts share a world, because each new one compiles the standard library again.
    let mut world = GO_SAMPLE.create_world();
    let panic_then_pass = concat!(
        "func TestA(t *testing.T) { panic(\"boom\") }\n",
        "func TestB(t *testing.T) {}",
    );
    GO_SAMPLE.write_sources(&world, BUGGY, panic_then_pass);

    let result = run_test(&world);

    result.assert_status("failed", 1);
    let cases = &result.json["projects"][0]["cases"];
    assert_eq!(cases[0]["status"], "failed");
    assert_eq!(cases[1]["status"], "passed");

    GO_SAMPLE.check_in(&mut world);
}

const WORKSPACE_MANIFEST: (&str, &str) = (
    "Cargo.toml",
    "[workspace]\nmembers = ['calc']\nresolver = '2'\n",
);
const CALC_MANIFEST: (&str, &str) = (
    "calc/Cargo.toml",
    "[package]\nname = 'calc'\nversion = '1.0.0'\nedition = '2021'\n",
);

#[test]
fn cargo_test_works_in_a_workspace() {
    let sample = Sample {
        runner: "cargo-test",
        probe: "cargo --version",
        manifests: &[WORKSPACE_MANIFEST, CALC_MANIFEST],
        code_path: "calc/src/lib.rs",
        code: "pub fn add(a: i32, b: i32) -> i32 { a - b }\n",
        test_path: "calc/tests/sums.rs",
        test_template: "TESTS\n",
        existing_tests: concat!(
            "#[test]\n#[ignore]\nfn later() {}\n",
            "macro_rules! keeps { ($($n:ident),*) => ",
            "{$(#[test] fn $n() { assert_eq!(calc::add(1, 0), 1) })*} }\n",
            "keeps!(one, two);\n",
            "#[test]\n#[should_panic]\nfn panics() { panic!() }",
        ),
        passed_count: 3,
        skipped_count: 1,
        regression_test: "#[test]\nfn adds() { assert_eq!(calc::add(2, 3), 5) }",
        hanging_test: concat!(
            "#[test]\n",
            "fn hangs() {\n",
            "    std::fs::write(std::env::temp_dir().join(\"hang-started\"), \"\").unwrap();\n",
            "    loop { std::thread::park() }\n",
            "}",
        ),
        timeout_seconds: 8,
    };
    sample.check();
}

/// Returns a Rust module with a doctest, an `add` that uses `operator`, and a module of `tests`.
fn rust_module(operator: &str, tests: &str) -> String {
    format!(
        "/// ```\n\
         /// assert_eq!(calc::sums::add(1, 0), 1);\n\
         /// ```\n\
         pub fn add(a: i32, b: i32) -> i32 {{ a {operator} b }}\n\n\
         #[cfg(test)]\n\
         mod tests {{\n{tests}\n}}\n"
    )
}

#[test]
fn in_rust_tests_inside_the_fixed_file_are_split_out_and_doctests_may_move() {
    if !has_tool("cargo --version") {
        return;
    }
    let world = world_with_toolchains(&[
        WORKSPACE_MANIFEST,
        CALC_MANIFEST,
        ("calc/src/lib.rs", "pub mod sums;"),
        ("calc/src/sums.rs", &rust_module("-", "")),
    ]);
    // A doctest's id holds its line number, which the new first line changes.
    let fixed_module = rust_module(
        "+",
        "#[test]\nfn adds() { assert_eq!(super::add(2, 3), 5) }",
    );
    world.write_file(
        "clone/calc/src/sums.rs",
        format!("// Moves the doctest.\n{fixed_module}"),
    );

    let result = run_verify(&world);

    result.assert_status("verified", 0);
    let evidence = &result.json["evidence"];
    let fixed_test = &evidence["fixed"][0];
    assert_eq!(fixed_test["id"], "calc/src/lib.rs::sums::tests::adds");
    assert_eq!(fixed_test["basis"], "test");
    assert_eq!(evidence["base"]["passed"], 1);
    assert_eq!(evidence["after"]["passed"], 2);
}

#[test]
fn in_rust_only_the_default_members_are_built() {
    if !has_tool("cargo --version") {
        return;
    }
    let workspace = "[workspace]\nmembers = ['calc', 'demo']\ndefault-members = ['calc']\n";
    let world = world_with_toolchains(&[
        ("Cargo.toml", workspace),
        CALC_MANIFEST,
        (
            "calc/src/lib.rs",
            "#[test]\nfn adds() { assert_eq!(1 + 1, 2) }",
        ),
        (
            "demo/Cargo.toml",
            "[package]\nname = 'demo'\nversion = '1.0.0'\n",
        ),
        ("demo/src/lib.rs", "does not compile"),
    ]);

    run_test(&world).assert_status("passed", 0);
}

#[test]
fn in_rust_a_selected_file_runs_no_other_target_and_no_doctest() {
    if !has_tool("cargo --version") {
        return;
    }
    let world = world_with_toolchains(&[
        WORKSPACE_MANIFEST,
        CALC_MANIFEST,
        (
            "patchproof.toml",
            "test_args = ['--all', '--', '--skip', 'slow']",
        ),
        (
            "calc/src/lib.rs",
            "//! ```\n//! panic!()\n//! ```\n#[test]\nfn unit() {}",
        ),
        ("calc/tests/other.rs", "#[test]\nfn other() {}"),
        (
            "calc/tests/sums.rs",
            "#[test]\nfn adds() {}\n#[test]\nfn slow() {}",
        ),
    ]);

    let result = world.run(&["test", "--path", "clone", "clone/calc/tests/sums.rs"]);

    result.assert_status("passed", 0);
    let cases = result.json["projects"][0]["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 1);
    assert_eq!(cases[0]["id"], "calc/tests/sums.rs::adds");
}

/// These settings turn off the JVM's optimising compiler, which only slows down such short runs.
const QUICK_JVM_SETTINGS: (&str, &str) = (
    "patchproof.toml",
    "env = { _JAVA_OPTIONS = '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC' }",
);

fn java_sample<'a>(manifests: &'a [(&'a str, &'a str)]) -> Sample<'a> {
    Sample {
        runner: "junit",
        probe: "mvn --version",
        manifests,
        code_path: "src/main/java/c/Calc.java",
        code: concat!(
            "package c;\n",
            "class Calc { static int add(int a, int b) { return a - b; } }\n",
        ),
        test_path: "src/test/java/c/CalcTest.java",
        test_template: concat!(
            "package c;\n",
            "import org.junit.jupiter.api.*;\n",
            "import org.junit.jupiter.params.*;\n",
            "class CalcTest {\n",
            "TESTS\n",
            "}\n",
        ),
        existing_tests: concat!(
            "@Test @Disabled void later() {}\n",
            "@ParameterizedTest @org.junit.jupiter.params.provider.ValueSource(ints = {1, 2})\n",
            "void keeps(int n) { Assertions.assertEquals(n, Calc.add(n, 0)); }",
        ),
        passed_count: 2,
        skipped_count: 1,
        regression_test: concat!(
            "@Test @DisplayName(\"a sum\")\n",
            "void adds() { Assertions.assertEquals(5, Calc.add(2, 3)); }",
        ),
        hanging_test: concat!(
            "@Test void hangs() throws Exception {\n",
            "  new java.io.File(System.getenv(\"TMPDIR\"), \"hang-started\").createNewFile();\n",
            "  Thread.sleep(9999999);\n",
            "}",
        ),
        timeout_seconds: 15,
    }
}

#[test]
fn junit_works_with_maven() {
    let pom = ("pom.xml", include_str!("../fixtures/pom.xml"));
    java_sample(&[pom, QUICK_JVM_SETTINGS]).check();
}

#[test]
fn junit_works_with_gradle() {
    let Some(gradle) = fetched_tool("gradle") else {
        return;
    };
    // Gradle talks to itself over TCP, so it needs a sandbox that has a private loopback.
    if !has_sandbox("namespaces") || !has_tool("java -version") {
        return;
    }
    let build_script = concat!(
        "plugins { id 'java' }\n",
        "repositories { mavenCentral() }\n",
        "test { useJUnitPlatform() }\n",
        "dependencies {\n",
        "testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2'\n",
        "testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.10.2'\n",
        "}\n",
    );
    let manifests = [
        ("build.gradle", build_script),
        ("settings.gradle", "include 'other'\n"),
        ("other/build.gradle", "plugins { id 'java' }\n"),
        QUICK_JVM_SETTINGS,
    ];
    let sample = java_sample(&manifests);
    let mut world = sample.create_world();
    let search_path = format!("{}/bin:{}", gradle.display(), world.variables["PATH"]);
    world.set_variable("PATH", &search_path);

    // Gradle takes ten seconds to start, and its reports are read by the same code as Maven's. So
    // the checks that need many starts are replaced by two that need few.
    sample.write_sources(&world, BUGGY, &sample.tests_with_regression());
    let without_fix = run_verify(&world);
    without_fix.assert_status("failed", 1);
    assert_eq!(without_fix.test_names("broken"), ["adds"]);
    let expected_counts = json!({"passed": 2, "failed": 1, "skipped": 1, "unbuilt": 0});
    assert_eq!(without_fix.json["evidence"]["after"], expected_counts);

    // A selection builds no other subproject.
    let other_test = "clone/other/src/test/java/Other.java";
    world.write_file(other_test, "does not compile");
    sample.write_sources(&world, BUGGY, sample.existing_tests);
    let test_file = format!("clone/{}", sample.test_path);
    let selected = world.run(&["test", "--path", "clone", &test_file]);
    selected.assert_status("passed", 0);
    world.write_file(other_test, "");

    sample.write_sources(&world, UNPARSABLE, sample.existing_tests);
    let unbuilt = run_test(&world);
    unbuilt.assert_status("failed", 1);
    assert_has(&unbuilt.stdout, "Calc.java:2: error");

    sample.check_no_tests(&world);
    sample.check_hang(&mut world);
}

#[test]
fn ctest_works_with_a_c_program() {
    // `check A B SUM` tests one sum. With a single argument, the program hangs instead.
    let check_program = concat!(
        "#include <fcntl.h>\n",
        "#include <stdlib.h>\n",
        "#include <unistd.h>\n",
        "int add(int, int);\n",
        "int main(int n, char **v) {\n",
        "  if (n == 2 && chdir(getenv(\"TMPDIR\")) == 0) creat(\"hang-started\", 0600);\n",
        "  while (n == 2);\n",
        "  return add(atoi(v[1]), atoi(v[2])) != atoi(v[3]);\n",
        "}",
    );
    let cmake_lists = concat!(
        "cmake_minimum_required(VERSION 3.21)\n",
        "project(calc C)\n",
        "enable_testing()\n",
        "add_executable(check tests/check.c calc.c)\n",
        "include(tests/cases.cmake)\n",
    );
    let sample = Sample {
        runner: "ctest",
        probe: "ctest --version",
        manifests: &[
            ("CMakeLists.txt", cmake_lists),
            ("tests/check.c", check_program),
        ],
        code_path: "calc.c",
        code: "int add(int a, int b) { return a - b; }\n",
        test_path: "tests/cases.cmake",
        test_template: "TESTS\n",
        existing_tests: concat!(
            "foreach(n 1 2)\n",
            "add_test(keeps-${n} check ${n} 0 ${n})\n",
            "endforeach()\n",
            "add_test(later check)\n",
            "set_tests_properties(later PROPERTIES DISABLED 1)",
        ),
        passed_count: 2,
        skipped_count: 1,
        regression_test: "add_test(adds check 2 3 5)",
        hanging_test: "add_test(hangs check 1)",
        timeout_seconds: 6,
    };
    sample.check();
}
