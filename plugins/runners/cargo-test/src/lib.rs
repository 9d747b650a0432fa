//! The runner for `cargo test`.

mod arguments;
mod classify;
mod libtest;
mod results;
mod test_name;
mod trees;
mod workspace;

use patchproof_inline_tests::ProjectFacts;
use patchproof_sdk::repo;
use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Script, Selection,
    Settings, Setup, Split,
};
use patchproof_sdk::script::{filter_if_it_fits, quote_all, shell, streaming, variables};

use arguments::cargo_arguments;
use results::{BUILT_MARKER, LISTED_MARKER, RESULT_LINES};
use trees::CargoTrees;
use workspace::Workspace;

/// This copies the user's Cargo configuration without its tokens. Offline commands need the name of
/// a registry mirror to find what was downloaded from it, but they must not see credentials.
const COPY_CARGO_CONFIG: &str = concat!(
    r#"mkdir -p "$CARGO_HOME"; "#,
    r#"cat ~/.cargo/config.toml 2>/dev/null | grep -v token >"$CARGO_HOME/config.toml"; true"#,
);
const SETUP_INPUTS: &[&str] = &[
    "**/Cargo.toml",
    "{Cargo.lock,rust-toolchain,rust-toolchain.toml}",
];

struct CargoTest;
patchproof_sdk::export_runner!(CargoTest);
patchproof_sdk::export_trees!(CargoTrees);

impl Guest for CargoTest {
    fn detect() -> Vec<Project> {
        let reason = "it has a Cargo.toml";
        repo::outermost_project_folders("Cargo.toml")
            .iter()
            .map(|root| repo::project(root, "Cargo.toml", Confidence::Certain, reason))
            .collect()
    }

    fn prepare(project: Project, settings: Settings, places: Places) -> Setup {
        let mut cargo_home = places.environment.clone();
        let mut commands = Vec::new();
        if !settings.existing_environment {
            cargo_home += "/cargo";
            commands.push(shell(COPY_CARGO_CONFIG));
        }

        // Building here only saves time later, so a failed build must not fail the set-up.
        let arguments = cargo_arguments(&project.root, &settings.arguments);
        let fetch_and_build = format!(
            "cargo fetch --quiet && {{ cargo test --no-run --quiet {arguments} || true; }}"
        );

        Setup {
            script: Script {
                helpers: Vec::new(),
                commands,
            },
            install: vec![shell(&fetch_and_build)],
            inputs: repo::globs_in(&project.root, SETUP_INPUTS),
            variables: variables(&[
                ("CARGO_HOME", &cargo_home),
                ("CARGO_TARGET_DIR", &places.build),
                // The host copies the build folder, so these three keep it small.
                ("CARGO_PROFILE_DEV_DEBUG", "0"),
                ("CARGO_PROFILE_TEST_DEBUG", "0"),
                ("CARGO_INCREMENTAL", "0"),
                // A newer compiler's warnings must not stop an older project that denies them.
                ("CARGO_BUILD_RUSTFLAGS", "--cap-lints=warn"),
            ]),
            offline_variables: variables(&[("CARGO_NET_OFFLINE", "true")]),
            ..Setup::default()
        }
    }

    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        let facts = ProjectFacts::new(&project.root);
        changes
            .iter()
            .map(|change| classify::classify_change(&facts, change, &changes))
            .collect()
    }

    /// Builds, lists and runs the tests, with a marker line between the steps. The `results` module
    /// explains why it needs all three.
    fn invoke(project: Project, settings: Settings, _: Places, selection: Selection) -> Invocation {
        let mut libtest_arguments = String::new();
        let mut needs_doctests = true;
        if let Selection::Named(tests) = &selection {
            let filters = quote_all(tests.iter().map(|test| test_name::filter_for(&test.name)));
            let filters = filter_if_it_fits(filters);
            // On one thread, libtest prints a test's name before running it, so we can tell which
            // test caused a crash.
            libtest_arguments = format!("--test-threads=1 {filters}");
            needs_doctests = tests.iter().any(|test| test_name::is_doctest(&test.name));
        }

        let arguments = cargo_arguments(&project.root, &settings.arguments);
        let cargo_test = format!("cargo test --no-fail-fast --color=never {arguments}");
        let build = format!("{cargo_test} --no-run --message-format=json-render-diagnostics");
        let list = format!("{cargo_test} --tests -- --list {libtest_arguments}");
        let run = if needs_doctests {
            format!("{cargo_test} -- {libtest_arguments}")
        } else {
            format!("{cargo_test} --tests -- {libtest_arguments}")
        };

        let line = format!(
            "{build} || exit; echo {BUILT_MARKER}; {list}; echo {LISTED_MARKER}; exec {run}"
        );
        streaming(&line, RESULT_LINES)
    }

    fn parse(project: Project, places: Places, _: Selection, output: Output) -> Report {
        let source_files = repo::find(&project.root, &["**/*.rs"]);
        let workspace = Workspace {
            tree: &places.tree,
            root: &project.root,
            source_files: source_files.into_iter().collect(),
        };
        results::parse(&workspace, &output)
    }
}
