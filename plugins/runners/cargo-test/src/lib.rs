//! The runner for `cargo test`.

mod libtest;
mod sources;

use patchproof_sdk::repo;
use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Script, Selection,
    Settings, Setup, Split,
};
use patchproof_sdk::script::{quote, quote_all, shell, streaming, variables};

struct CargoTest;
patchproof_sdk::export_runner!(CargoTest);

impl Guest for CargoTest {
    fn detect() -> Vec<Project> {
        let roots = repo::outermost_project_folders("Cargo.toml");
        roots
            .iter()
            .map(|root| {
                repo::project(
                    root,
                    "Cargo.toml",
                    Confidence::Certain,
                    "it has a Cargo.toml",
                )
            })
            .collect()
    }

    fn prepare(project: Project, settings: Settings, places: Places) -> Setup {
        let home = if settings.existing_environment {
            places.environment.clone()
        } else {
            format!("{}/cargo", places.environment)
        };
        // A mirror's name is needed offline too; its token is not.
        let settle = r#"mkdir -p "$CARGO_HOME"; cat ~/.cargo/config.toml 2>/dev/null | grep -v token >"$CARGO_HOME/config.toml"; true"#;
        let warm = format!(
            "cargo fetch --quiet && {{ cargo test --no-run --quiet {} || true; }}",
            arguments(&project, &settings)
        );
        Setup {
            script: Script {
                helpers: Vec::new(),
                commands: (!settings.existing_environment)
                    .then(|| shell(settle))
                    .into_iter()
                    .collect(),
            },
            install: vec![shell(&warm)],
            inputs: repo::globs_in(
                &project.root,
                &[
                    "**/Cargo.toml",
                    "{Cargo.lock,rust-toolchain,rust-toolchain.toml}",
                ],
            ),
            variables: variables(&[
                ("CARGO_HOME", &home),
                ("CARGO_TARGET_DIR", &places.build),
                // The build folder is copied, so keep it small.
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
        changes
            .iter()
            .map(|change| sources::split(&project.root, change))
            .collect()
    }

    fn invoke(project: Project, settings: Settings, _: Places, selection: Selection) -> Invocation {
        let mut cargo = format!(
            "cargo test --no-fail-fast --color=never {}",
            arguments(&project, &settings)
        );
        let (mut filter, mut doctests) = (String::new(), true);
        if let Selection::Named(tests) = &selection {
            let words = tests.iter().map(|test| quote(libtest::filter(&test.name)));
            // One at a time, libtest names a test before it runs, so a crash has a culprit.
            filter = format!("--test-threads=1 {}", words.collect::<Vec<_>>().join(" "));
            doctests = tests.iter().any(|test| libtest::is_doctest(&test.name));
        }
        let build = format!("{cargo} --no-run --message-format=json-render-diagnostics");
        let list = format!("{cargo} --tests -- --list {filter}");
        if !doctests {
            cargo += " --tests";
        }
        let (built, listed) = (libtest::BUILT, libtest::LISTED);
        streaming(
            &format!(
                "{build} || exit; echo {built}; {list}; echo {listed}; exec {cargo} -- {filter}"
            ),
            libtest::RESULT_LINES,
        )
    }

    fn parse(project: Project, places: Places, _: Selection, output: Output) -> Report {
        let files = repo::find(&project.root, &["**/*.rs"])
            .into_iter()
            .collect();
        libtest::parse(
            &libtest::Workspace {
                tree: &places.tree,
                root: &project.root,
                files,
            },
            &output,
        )
    }
}

/// The whole workspace, unless the manifest or the settings say which packages to test.
fn arguments(project: &Project, settings: &Settings) -> String {
    let manifest = repo::text(&project.root, "Cargo.toml").unwrap_or_default();
    let chosen = manifest
        .lines()
        .any(|line| line.starts_with("default-members"))
        || settings.arguments.iter().any(|word| {
            ["-p", "--package", "--workspace"]
                .iter()
                .any(|flag| word.starts_with(flag))
        });
    format!(
        "{} {}",
        if chosen { "" } else { "--workspace" },
        quote_all(&settings.arguments)
    )
}
