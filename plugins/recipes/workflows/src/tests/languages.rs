//! Tests of the recipes of projects in other languages than Python.

use super::{check, check_workflow};

const PACKAGE: (&str, &str) = (
    "package.json",
    r#"{"scripts": {
        "lint": "eslint .",
        "build": "npm run lint && tsc",
        "test": "jest",
        "test:ci": "jest --ci --coverage --maxWorkers 2",
        "test:e2e": "jest --config e2e.config.js",
        "test:ui": "playwright test"
    }}"#,
);

#[test]
fn a_script_that_runs_other_tests_than_npm_test_is_a_suite() {
    let scripts = [
        "npm ci",
        "npm run lint",
        "npm run build --if-present",
        "npm run test:ci",
        "npm run test:e2e",
        "npm run test:ui",
    ];
    let expected = [
        "run: npm run build",
        "suite test:e2e (jest): npm run test:e2e",
        "omitted suite: npm run test:ui (it needs a browser)",
    ];
    check("jest", &[PACKAGE], &scripts, &expected);
}

#[test]
fn added_npm_packages_never_reach_a_manifest() {
    let scripts = [
        "npm i -g npm@10 coveralls",
        "npm i -D react@18",
        "npm install left-pad",
        "yarn build",
        "npm test",
    ];
    let expected = [
        "install: npm install --no-save --no-audit --no-fund --legacy-peer-deps react@18 left-pad",
        "run: npm run build",
    ];
    check("jest", &[PACKAGE], &scripts, &expected);

    let expected = [
        "run: yarn run build",
        "omitted: yarn add react (it changes the project's manifests)",
    ];
    check(
        "jest",
        &[PACKAGE, ("yarn.lock", "")],
        &["yarn", "yarn add react", "yarn build", "yarn test"],
        &expected,
    );
}

#[test]
fn a_framework_that_no_script_starts_gets_its_arguments_from_the_job() {
    let scripts = ["npx nyc -r lcov mocha -r ts-node/register -R dot 'spec/*.ts'"];
    let expected = ["arguments: -r ts-node/register", "narrowing: spec/*.ts"];
    check("mocha", &[("package.json", "{}")], &scripts, &expected);
}

#[test]
fn go_keeps_its_tags_and_builds_only_the_tools_that_a_step_uses() {
    let scripts = [
        "go mod download && go build ./... && go vet ./...",
        "go install example.com/lint/cmd/staticcheck@latest",
        "go install example.com/templ/v2@v2.0.0 && templ generate",
        "go install example.com/unused@latest",
        "GOFLAGS='-mod=mod -tags=a,b' gotestsum --format dots -- -race -short -count 2 ./...",
        "go test -run '^$' -bench .",
    ];
    let expected = [
        "install: go install example.com/templ/v2@v2.0.0",
        "run: templ generate",
        "arguments: -tags a,b",
        "narrowing: -short",
    ];
    check("go-test", &[], &scripts, &expected);
}

#[test]
fn cargo_makes_a_suite_of_each_set_of_features() {
    let workflow = "
on: push
env: {RUSTFLAGS: -D warnings --cfg unstable, CARGO_TERM_COLOR: always}
jobs:
  test:
    steps:
      - uses: dtolnay/rust-toolchain@1.80
      - run: cargo test --no-default-features
      - run: cargo test --workspace
      - {uses: actions-rs/cargo@v1, with: {command: test, args: --features 'a b' -- --nocapture}}
      - run: cargo test --all-features && cargo test --doc && cargo clippy";
    let expected = [
        "rust: 1.80",
        "RUSTFLAGS=--cfg=unstable --cap-lints=warn",
        "suite no-default-features (cargo-test): --no-default-features",
        "suite features-a-features-b (cargo-test): --features=a --features=b",
    ];
    check_workflow("cargo-test", &[], workflow, &expected);
}

#[test]
fn java_keeps_the_profiles_and_properties_that_are_for_its_tests() {
    let scripts = [
        "mvn install -DskipTests -Pother",
        "./mvnw -B verify -Pslow,coverage -Dmode=ci -Dgpg.skip -pl core -am",
    ];
    check(
        "junit",
        &[],
        &scripts,
        &["arguments: -Pslow -Dmode=ci", "narrowing: -pl core -am"],
    );

    let scripts = [
        "./gradlew build -x test",
        "./gradlew check -PjavaLevel=17 --scan",
    ];
    check("junit", &[], &scripts, &["arguments: -PjavaLevel=17"]);
}

#[test]
fn ctest_gets_the_options_of_the_command_that_configures_the_build() {
    let scripts = [
        "mkdir build && cd build\ncmake .. -D CALC_TESTS=ON -DCALC_WERROR=ON -DCMAKE_BUILD_TYPE=Release\nmake -j2",
        "cd build && ctest -j2",
    ];
    check("ctest", &[], &scripts, &["arguments: -DCALC_TESTS=ON"]);
}

#[test]
fn ruby_and_php_get_their_tasks_and_their_filters() {
    let scripts = [
        "bundle install",
        "bundle exec rake rubocop compile",
        "bundle exec rspec --tag ~slow -f doc",
    ];
    let expected = ["run: bundle exec rake compile", "narrowing: --tag=~slow"];
    check("rspec", &[("Gemfile", "")], &scripts, &expected);

    let manifest =
        r#"{"scripts": {"test": ["@php vendor/bin/phpunit --testsuite unit --coverage-text"]}}"#;
    let scripts = ["composer update", "composer test"];
    check(
        "phpunit",
        &[("composer.json", manifest)],
        &scripts,
        &["narrowing: --testsuite=unit"],
    );
}

#[test]
fn pnpm_may_set_up_node_and_select_scripts_by_a_pattern() {
    let package = r#"{"scripts": {"test": "pnpm run /^test:/", "test:unit": "jest"}}"#;
    let workflow = "
on: [pull_request]
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: pnpm/setup@v1
        with: {runtime: node@24}
      - run: pnpm ci
      - run: pnpm test
";
    let files = [("package.json", package), ("pnpm-lock.yaml", "")];
    check_workflow("jest", &files, workflow, &["node: 24"]);
}

#[test]
fn a_maven_job_asks_for_the_maven_that_the_runners_have() {
    let pom = [("pom.xml", "<defaultGoal>clean verify</defaultGoal>")];
    check("junit", &pom, &["mvn verify"], &["maven: >=3.9"]);
    check("junit", &pom, &["mvn --batch-mode"], &["maven: >=3.9"]);
    check("junit", &pom, &["mvn --version"], &[]);
    check("junit", &[("build.gradle", "")], &["gradle test"], &[]);
}
