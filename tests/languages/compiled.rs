use super::{Sample, has_tool, in_clone, world_of};
use crate::support::assert_has;
use crate::support::machine::{fetched, has_sandbox};

#[test]
fn go_test() {
    let sample = Sample {
        runner: "go-test",
        probe: "go version",
        manifests: &[
            ("go.work", "go 1.20\nuse ./m\n"),
            ("m/go.mod", "module example.org/calc\n\ngo 1.20\n"),
        ],
        code: (
            "m/sums/calc.go",
            "package sums\n\nfunc Add(a, b int) int { return a - b }\n",
        ),
        tests: (
            "m/sums/calc_test.go",
            "package sums\n\nimport \"testing\"\n\nvar _ testing.T\n\nTESTS\n",
        ),
        steady: "func TestLater(t *testing.T) { t.Skip() }\nfunc TestKeeps(t *testing.T) { for _, name := range []string{\"a b\", \"a b\"} { \
            t.Run(name, func(t *testing.T) { if Add(1, 0) != 1 { t.Fail() } }) } }",
        counts: (3, 1),
        regression: "func TestAdds(t *testing.T) { if Add(2, 3) != 5 { t.Error(\"no\") } }",
        hanging: "func TestHangs(t *testing.T) { for {} }",
        patience: 12,
    };
    if !has_tool(sample.probe) {
        return;
    }
    // In the same world, as each new one compiles the standard library: a panic hides no test behind it.
    let world = sample.world();
    sample.write(
        &world,
        "a - b",
        "func TestA(t *testing.T) { panic(\"boom\") }\nfunc TestB(t *testing.T) {}",
    );
    let ran = in_clone(&world, "test");
    let cases = &ran.expect("failed", 1).json["projects"][0]["cases"];
    assert_eq!(
        [&cases[0]["status"], &cases[1]["status"]],
        ["failed", "passed"]
    );
    sample.check_in(world);
}

const WORKSPACE: [(&str, &str); 2] = [
    (
        "Cargo.toml",
        "[workspace]\nmembers = ['calc']\nresolver = '2'\n",
    ),
    (
        "calc/Cargo.toml",
        "[package]\nname = 'calc'\nversion = '1.0.0'\nedition = '2021'\n",
    ),
];

#[test]
fn cargo_test() {
    Sample {
        runner: "cargo-test",
        probe: "cargo --version",
        manifests: &WORKSPACE,
        code: ("calc/src/lib.rs", "pub fn add(a: i32, b: i32) -> i32 { a - b }\n"),
        tests: ("calc/tests/sums.rs", "TESTS\n"),
        steady: "#[test]\n#[ignore]\nfn later() {}\nmacro_rules! keeps { ($($n:ident),*) => {$(#[test] fn $n() { assert_eq!(calc::add(1, 0), 1) })*} }\n\
            keeps!(one, two);\n#[test]\n#[should_panic]\nfn panics() { panic!() }",
        counts: (3, 1),
        regression: "#[test]\nfn adds() { assert_eq!(calc::add(2, 3), 5) }",
        hanging: "#[test]\nfn hangs() { loop { std::thread::park() } }",
        patience: 8,
    }
    .check();
}

#[test]
fn in_rust_tests_inside_the_fixed_file_are_split_out_and_doctests_may_move() {
    if !has_tool("cargo --version") {
        return;
    }
    let source = |head: &str, operator: &str, test: &str| {
        let doctest = "/// ```\n/// assert_eq!(calc::sums::add(1, 0), 1);\n/// ```";
        format!(
            "{head}{doctest}\npub fn add(a: i32, b: i32) -> i32 {{ a {operator} b }}\n\n#[cfg(test)]\nmod tests {{\n{test}\n}}\n"
        )
    };
    let world = world_of(
        &[
            &WORKSPACE[..],
            &[
                ("calc/src/lib.rs", "pub mod sums;"),
                ("calc/src/sums.rs", &source("", "-", "")),
            ],
        ]
        .concat(),
    );
    world.put(
        "clone/calc/src/sums.rs",
        source(
            "// Moves the doctest.\n",
            "+",
            "#[test]\nfn adds() { assert_eq!(super::add(2, 3), 5) }",
        ),
    );
    let ran = in_clone(&world, "verify");
    let evidence = &ran.expect("verified", 0).json["evidence"];
    assert_eq!(
        [&evidence["fixed"][0]["id"], &evidence["fixed"][0]["basis"]],
        ["calc/src/lib.rs::sums::tests::adds", "test"]
    );
    assert_eq!(
        [&evidence["base"]["passed"], &evidence["after"]["passed"]],
        [1, 2]
    );
}

/// These runs are too short for the optimising compiler to pay.
const QUICK_JVM: (&str, &str) = (
    "patchproof.toml",
    "env = { _JAVA_OPTIONS = '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC' }",
);

fn java<'a>(manifests: &'a [(&'a str, &'a str)]) -> Sample<'a> {
    Sample {
        runner: "junit",
        probe: "mvn --version",
        manifests,
        code: (
            "src/main/java/c/Calc.java",
            "package c;\nclass Calc { static int add(int a, int b) { return a - b; } }\n",
        ),
        tests: (
            "src/test/java/c/CalcTest.java",
            "package c;\nimport org.junit.jupiter.api.*;\nimport org.junit.jupiter.params.*;\nclass CalcTest {\nTESTS\n}\n",
        ),
        steady: "@Test @Disabled void later() {}\n@ParameterizedTest @org.junit.jupiter.params.provider.ValueSource(ints = {1, 2})\n\
            void keeps(int n) { Assertions.assertEquals(n, Calc.add(n, 0)); }",
        counts: (2, 1),
        regression: "@Test void adds() { Assertions.assertEquals(5, Calc.add(2, 3)); }",
        hanging: "@Test void hangs() throws Exception { Thread.sleep(9999999); }",
        patience: 15,
    }
}

#[test]
fn junit_with_maven() {
    java(&[("pom.xml", include_str!("../fixtures/pom.xml")), QUICK_JVM]).check();
}

#[test]
fn junit_with_gradle() {
    // Gradle talks to itself over TCP.
    let Some(gradle) =
        fetched("gradle").filter(|_| has_sandbox("namespaces") && has_tool("java -version"))
    else {
        return;
    };
    let build = "plugins { id 'java' }\nrepositories { mavenCentral() }\ntest { useJUnitPlatform() }\ndependencies {\n\
        testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2'\ntestRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.10.2'\n}\n";
    let manifests = [("build.gradle", build), QUICK_JVM];
    let sample = java(&manifests);
    let mut world = sample.world();
    world.set(
        "PATH",
        &format!("{}/bin:{}", gradle.display(), world.variables["PATH"]),
    );
    // A start takes Gradle ten seconds, and the reports are read by the same code as Maven's.
    sample.write(
        &world,
        "a + b",
        &format!("{}\n{}", sample.steady, sample.regression),
    );
    world.put("clone/src/main/java/c/Calc.java", sample.code.1);
    let ran = in_clone(&world, "verify");
    assert_eq!(ran.expect("failed", 1).tests("broken"), ["adds()"]);
    assert_eq!(
        ran.json["evidence"]["after"],
        serde_json::json!({"passed": 2, "failed": 1, "skipped": 1, "unbuilt": 0})
    );
    sample.write(&world, "a +) b", sample.steady);
    assert_has(
        &in_clone(&world, "test").expect("failed", 1).stdout,
        "Calc.java:2: error",
    );
    sample.check_without_results(world);
}

#[test]
fn ctest() {
    let program = "#include <stdlib.h>\nint add(int, int);\nint main(int n, char **v) { while (n == 2); return add(atoi(v[1]), atoi(v[2])) != atoi(v[3]); }";
    let lists = "cmake_minimum_required(VERSION 3.21)\nproject(calc C)\nenable_testing()\nadd_executable(check tests/check.c calc.c)\n\
        include(tests/cases.cmake)\n";
    Sample {
        runner: "ctest",
        probe: "ctest --version",
        manifests: &[("CMakeLists.txt", lists), ("tests/check.c", program)],
        code: ("calc.c", "int add(int a, int b) { return a - b; }\n"),
        tests: ("tests/cases.cmake", "TESTS\n"),
        steady: "foreach(n 1 2)\nadd_test(keeps-${n} check ${n} 0 ${n})\nendforeach()\nadd_test(later check)\nset_tests_properties(later PROPERTIES DISABLED 1)",
        counts: (2, 1),
        regression: "add_test(adds check 2 3 5)",
        hanging: "add_test(hangs check 1)",
        patience: 6,
    }
    .check();
}

#[test]
fn in_rust_only_the_default_members_are_built() {
    if has_tool("cargo --version") {
        let world = world_of(&[
            (
                "Cargo.toml",
                "[workspace]\nmembers = ['calc', 'demo']\ndefault-members = ['calc']\n",
            ),
            WORKSPACE[1],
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
        in_clone(&world, "test").expect("passed", 0);
    }
}
