//! Tests that each test command of CI is covered, is a suite, or is named.

use super::{check, check_workflow};

const MORE_TESTS: &str = "it may turn on tests that are off by default";
const OTHER_VARIABLES: &str = "it runs the tests with other variables";
const INTEGRATION_TESTS: &str = "Patchproof runs the unit tests and not the integration tests";
const SEPARATE_BUILD: &str = "it tests a package that the project's build leaves out";
const PYTHON_TESTS: [(&str, &str); 2] = [
    ("tests/test_a.py", "os.environ.get('DATABASE_URL')"),
    ("tests/integration/test_b.py", ""),
];

fn omitted(command: &str, reason: &str) -> String {
    format!("omitted suite: {command} ({reason})")
}

/// Returns a workflow with a main job and another, each with one step.
fn two_jobs(main_step: &str, other_step: &str) -> String {
    format!(
        "on: push\njobs:\n test:\n  steps:\n  - run: {main_step}\n \
         other:\n  steps:\n  - run: {other_step}\n"
    )
}

fn package(scripts: &str) -> String {
    format!(r#"{{"scripts": {{{scripts}}}}}"#)
}

#[test]
fn a_filter_that_replaces_the_one_in_the_settings_is_a_suite() {
    let suite = ["suite m-integration (pytest): -m integration"];
    for settings in [
        ("pytest.ini", "[pytest]\naddopts = -m 'not integration' -ra"),
        (
            "pyproject.toml",
            "[tool.pytest]\naddopts = [\n \"-m\",\n \"not integration\",\n]",
        ),
    ] {
        let check =
            |scripts: &[&str], expected: &[&str]| check("pytest", &[settings], scripts, expected);
        check(&["pytest", "pytest -m integration"], &suite);
        check(
            &["pytest -m unit", "pytest -m integration"],
            &["narrowing: -m unit", suite[0]],
        );
        check(&["pytest -m integration"], &suite);
        check(&["pytest", "pytest -m 'not slow and not integration'"], &[]);
        check(&["pytest -m ''"], &["narrowing: -m "]);
    }
    let scripts = ["pytest -m ''", "pytest -m integration"];
    check("pytest", &[], &scripts, &[]);
    check(
        "pytest",
        &[("conftest.py", "config.option.markexpr")],
        &scripts,
        &suite,
    );
}

#[test]
fn a_folder_that_the_settings_ignore_is_a_suite() {
    for text in [
        "[pytest]\naddopts = --ignore=tests/integration",
        "[pytest]\nnorecursedirs = .git integration",
    ] {
        let files = [&PYTHON_TESTS[..], &[("pytest.ini", text)]].concat();
        let expected = ["suite tests-integration (pytest): tests/integration"];
        check(
            "pytest",
            &files,
            &["pytest tests", "pytest tests/integration"],
            &expected,
        );
    }
}

#[test]
fn a_group_that_the_settings_exclude_is_a_suite() {
    let scripts = ["rspec", "rspec --tag slow", "rspec --tag fast"];
    check(
        "rspec",
        &[(".rspec", "--tag ~slow")],
        &scripts,
        &["suite tag-slow (rspec): --tag=slow"],
    );

    let settings = "<phpunit defaultTestSuite='unit'><exclude><group>net</group></exclude>";
    let scripts = [
        "phpunit",
        "phpunit --group net && phpunit --group other",
        "phpunit --testsuite unit && phpunit --testsuite db",
        "phpunit -c db.xml",
    ];
    let expected = [
        "suite group-net (phpunit): --group=net",
        "suite testsuite-db (phpunit): --testsuite=db",
        "suite c-db-xml (phpunit): -c db.xml",
    ];
    check("phpunit", &[("phpunit.xml", settings)], &scripts, &expected);
}

#[test]
fn an_option_that_may_turn_on_tests_is_named() {
    for (runner, plain, command) in [
        ("pytest", "pytest", "pytest --runslow"),
        ("pytest", "pytest", "pytest -o addopts="),
        ("cargo-test", "cargo test", "cargo test -- --ignored"),
        (
            "cargo-test",
            "cargo test",
            "cargo test --all-features -- --include-ignored",
        ),
        ("go-test", "go test ./...", "go test ./... -args -live"),
    ] {
        check(
            runner,
            &[],
            &[plain, command],
            &[&omitted(command, MORE_TESTS)],
        );
    }
    let command = "pytest --runslow";
    check("pytest", &[], &[command], &[&omitted(command, MORE_TESTS)]);
    let command = "nox -s integration";
    check(
        "pytest",
        &[],
        &["pytest", command],
        &[&omitted(command, MORE_TESTS)],
    );
}

#[test]
fn the_usual_options_are_not_named() {
    let pytest = "pytest -vv --color=yes --cov-branch --durations 10 --strict-markers --tb=short \
                  --numprocesses auto --junit-xml a.xml --mypy -o log_cli=true --benchmark-skip";
    check("pytest", &[], &["pytest", pytest], &[]);
    let go = "go test -v --race -count=1 -ldflags '-s -w' -coverprofile c.out -test.v ./...";
    check("go-test", &[], &[go], &[]);
}

#[test]
fn a_further_environment_of_tox_is_read_if_it_is_for_other_tests() {
    let tox = "[testenv]\ncommands = pytest\n[testenv:slow]\ncommands = pytest --runslow";
    let expected = omitted("pytest --runslow", MORE_TESTS);
    check(
        "pytest",
        &[("tox.ini", tox)],
        &["tox -e py311,py312,slow"],
        &[&expected],
    );
}

#[test]
fn other_variables_make_a_suite_in_the_main_job_and_are_named_in_another() {
    let command = "INTEGRATION=1 pytest tests/integration";
    let suite = "suite tests-integration-integration (pytest): INTEGRATION=1 tests/integration";
    check("pytest", &PYTHON_TESTS, &["pytest", command], &[suite]);
    check(
        "pytest",
        &[],
        &["QUICK=1 pytest", "pytest"],
        &["suite quick (pytest): QUICK=1"],
    );

    let check_other_job = |step: &str, expected: &[&str]| {
        check_workflow("pytest", &PYTHON_TESTS, &two_jobs("pytest", step), expected);
    };
    check_other_job(
        command,
        &[&omitted("pytest tests/integration", OTHER_VARIABLES)],
    );
    check_other_job(
        "DATABASE_URL=db pytest",
        &[&omitted("pytest", OTHER_VARIABLES)],
    );
    check_other_job("DATABASE=unread pytest", &[]);
}

#[test]
fn the_integration_tests_of_a_job_with_services_are_named() {
    let workflow = "
on: push
jobs:
  test:
    services: {db: {image: postgres}}
    steps: [run: pytest, run: LIVE=1 pytest tests/integration]";
    let expected = [
        "omitted: the service db (it needs Docker)",
        "omitted suite: pytest tests/integration (it needs a service)",
    ];
    check_workflow("pytest", &PYTHON_TESTS, workflow, &expected);
}

#[test]
fn a_script_is_judged_by_its_arguments_and_not_only_by_its_name() {
    for (usual, name, script, is_suite) in [
        ("jest", "test:e2e:ci", "jest -c e2e.json", true),
        ("jest", "test:ci", "jest -c db.json", true),
        ("jest", "test:ci", "jest -c jest.ci.config.js", false),
        ("jest", "test:e2e:ci", "NODE_ENV=test jest --ci e2e", false),
        ("jest", "test:db", "jest --testMatch '**/*.db.js'", true),
        ("jest test/unit", "test:all", "jest", true),
        ("jest src", "coverage", "jest --coverage", false),
    ] {
        let text = package(&format!(r#""test": "{usual}", "{name}": "{script}""#));
        let command = format!("npm run {name}");
        let suite = format!("suite {name} (jest): {command}");
        let expected = Vec::from_iter(is_suite.then_some(suite.as_str()));
        check(
            "jest",
            &[("package.json", &text)],
            &["npm test", &command],
            &expected,
        );
    }
}

#[test]
fn a_script_that_sets_a_variable_of_the_tests_is_named() {
    let text = package(r#""test": "jest", "test:live": "cross-env LIVE=1 jest""#);
    let files = [("package.json", &*text), ("a.test.js", "process.env.LIVE")];
    let expected = omitted("npm run test:live", OTHER_VARIABLES);
    check(
        "jest",
        &files,
        &["npm test", "npm run test:live"],
        &[&expected],
    );
}

#[test]
fn each_framework_step_of_a_script_has_its_own_suite() {
    let text = package(
        r#""test": "jest", "test:all": "npm test && jest && jest -c e2e.json",
           "test:int": "mocha a && mocha b""#,
    );
    let expected = [
        "suite test:all (jest): npm run test:all # jest step 2",
        "suite test:int (mocha): npm run test:int # mocha step 1",
        "suite test:int-3 (mocha): npm run test:int # mocha step 2",
    ];
    check(
        "jest",
        &[("package.json", &text)],
        &["npm run test:all", "npm run test:int"],
        &expected,
    );

    // Without a `test` script, the runner makes a suite of each step of the script that it follows.
    let text = package(r#""test:all": "mocha a && mocha b""#);
    check(
        "mocha",
        &[("package.json", &text)],
        &["npm run test:all"],
        &[],
    );
}

#[test]
fn a_package_outside_the_default_members_is_a_suite() {
    let files = [
        (
            "Cargo.toml",
            "[workspace]\nmembers = ['crates/*']\ndefault-members = ['crates/a']",
        ),
        (
            "crates/a/Cargo.toml",
            "package.name = 'a'\n[[test]]\nname = 'gui'\ntest = false",
        ),
        ("crates/x/Cargo.toml", "package.name = 'x'"),
    ];
    let check =
        |scripts: &[&str], expected: &[&str]| check("cargo-test", &files, scripts, expected);
    let suite = ["suite p-x (cargo-test): -p x"];
    check(
        &["cargo test", "cargo test -p x", "cargo test -p a"],
        &suite,
    );
    check(&["cargo test", "cd crates/x && cargo test"], &suite);
    check(&["cargo test -p x"], &suite);
    check(&["cargo test -p a -p x"], &["narrowing: -p a -p x"]);
    check(
        &["cargo test --workspace", "cargo test -p x"],
        &["arguments: --workspace"],
    );
    let command = "cargo test --test gui";
    check(&["cargo test", command], &[&omitted(command, MORE_TESTS)]);
}

#[test]
fn a_crate_outside_the_workspace_is_named() {
    let root = "package.name = 'a'\ndependencies.derive.path = 'derive'\n";
    let expected = omitted("cargo test in derive", SEPARATE_BUILD);
    for (workspace, is_named) in [
        ("", true),
        ("[workspace]\nexclude = ['derive']", true),
        ("[workspace]", false),
    ] {
        let manifest = format!("{root}{workspace}");
        let files = [
            ("Cargo.toml", &*manifest),
            ("derive/Cargo.toml", "package.name = 'derive'"),
        ];
        let expected = Vec::from_iter(is_named.then_some(expected.as_str()));
        check(
            "cargo-test",
            &files,
            &["cargo test", "cd derive && cargo test"],
            &expected,
        );
        check(
            "cargo-test",
            &files,
            &["cd derive && cargo test"],
            &expected,
        );
    }

    let files = [("Cargo.toml", root), ("fuzz/Cargo.toml", "[workspace]")];
    let command = "cargo test --manifest-path fuzz/Cargo.toml";
    let expected = omitted(&format!("{command} in fuzz"), SEPARATE_BUILD);
    check("cargo-test", &files, &["cargo test", command], &[&expected]);
}

#[test]
fn the_plain_command_is_the_main_suite_and_no_variant_stands_for_another() {
    let scripts = ["go test -tags purego ./...", "go test ./..."];
    check(
        "go-test",
        &[],
        &scripts,
        &["suite tags-purego (go-test): -tags purego"],
    );
    check(
        "junit",
        &[],
        &["mvn test -Pfast", "mvn test"],
        &["suite pfast (junit): -Pfast"],
    );

    let expected = ["arguments: -tags purego", "suite ci (go-test): "];
    check_workflow("go-test", &[], &two_jobs(scripts[0], scripts[1]), &expected);
    let expected = [
        "arguments: -Pfast",
        "omitted suite: mvn test (it runs the tests with other settings)",
    ];
    check_workflow(
        "junit",
        &[],
        &two_jobs("mvn test -Pfast", "mvn test"),
        &expected,
    );
}

#[test]
fn a_set_of_features_is_a_suite_unless_the_runner_builds_it_anyway() {
    let check = |features: &str, workflow: &str, expected: &[&str]| {
        let manifest = format!("package.name = 'a'\n[features]\n{features}");
        let files = [
            ("Cargo.toml", &*manifest),
            ("src/lib.rs", "#[cfg(feature = \"simd\")]"),
        ];
        check_workflow("cargo-test", &files, workflow, expected);
    };
    let one_job = super::workflow_running(&["cargo test --features simd", "cargo test"]);
    let suite = "suite features-simd (cargo-test): --features=simd";
    check("simd = []\nother = []", &one_job, &[suite]);
    check("simd = []", &one_job, &[]);
    check("default = ['simd']\nsimd = []\nother = []", &one_job, &[]);

    let jobs = two_jobs("cargo test --all-features", "cargo test --doc");
    let arguments = "arguments: --all-features";
    check(
        "simd = []",
        &jobs,
        &[arguments, "suite doc (cargo-test): --doc"],
    );
    check("", &jobs, &[arguments]);
}

#[test]
fn maven_s_integration_tests_are_named_if_the_command_reaches_them() {
    let pom = (
        "pom.xml",
        "<artifactId>maven-failsafe-plugin</artifactId></plugin>",
    );
    let files = [pom, ("src/test/java/a/ShopIT.java", "")];
    let maven = "maven: >=3.9";
    for command in ["mvn verify", "mvn install", "mvn failsafe:integration-test"] {
        check(
            "junit",
            &files,
            &[command],
            &[maven, &omitted(command, INTEGRATION_TESTS)],
        );
    }
    check(
        "junit",
        &files,
        &["mvn install -DskipTests", "mvn package"],
        &[maven],
    );
    check(
        "junit",
        &files,
        &["mvn verify -DskipITs"],
        &[maven, "arguments: -DskipITs"],
    );
    check("junit", &[pom], &["mvn verify"], &[maven]);
}

#[test]
fn gradle_s_further_test_tasks_are_named() {
    let sources = [("app/src/integrationTest/java/ShopTest.java", "")];
    for (files, command) in [
        (&[][..], "gradle test integrationTest"),
        (&[], "gradle -x test :app:functionalTest"),
        (&sources, "gradle check"),
    ] {
        check(
            "junit",
            files,
            &[command],
            &[&omitted(command, INTEGRATION_TESTS)],
        );
    }
    for command in [
        "gradle cleanTest test --tests ShopTest",
        "gradle build -x integrationTest",
    ] {
        check("junit", &sources, &[command], &[]);
    }
}

#[test]
fn a_maven_build_that_is_no_module_is_named() {
    let files = [
        ("pom.xml", "<module>core</module>"),
        ("core/pom.xml", ""),
        ("extra/pom.xml", ""),
    ];
    let scripts = ["mvn test", "cd core && mvn test", "cd extra && mvn test"];
    check(
        "junit",
        &files,
        &scripts,
        &[
            "maven: >=3.9",
            &omitted("mvn test in extra", SEPARATE_BUILD),
        ],
    );
}
