//! The runner for `cargo test`.

mod arguments;
mod classify;
mod command;
mod features;
mod libtest;
mod packages;
mod results;
mod selection;
mod targets;
mod test_name;
mod trees;
mod untested_packages;
mod workspace;

use patchproof_inline_tests::ProjectFacts;
use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Script, Selection,
    Settings, Setup, Split,
};
use patchproof_sdk::script::{quote, shell, streaming, variables};
use patchproof_sdk::{recipes, repo};

use arguments::Arguments;
use results::RESULT_LINES;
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
patchproof_sdk::export_recipes!(CargoRecipe);

struct CargoRecipe;

impl recipes::Guest for CargoRecipe {
    fn read(project: recipes::Project) -> recipes::Recipe {
        let mut recipe = features::recipe(&project);
        let arguments = Arguments::parse(&project.arguments);
        let omissions = untested_packages::omissions(&project.root, &arguments);
        recipe.omissions.extend(omissions);
        recipe
    }
}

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
        let mut path = Vec::new();
        if !settings.existing_environment {
            cargo_home += "/cargo";
            commands.push(shell(COPY_CARGO_CONFIG));
            // A step of the recipe may install a program with `cargo install`.
            path.push(format!("{cargo_home}/bin"));
        }

        // This fetches the optional dependencies too, whichever features are on.
        let arguments = Arguments::parse(&settings.arguments);
        let mut fetch = "cargo fetch --quiet".to_owned();
        if let Some(manifest) = arguments.values("--manifest-path").first() {
            fetch += &format!(" --manifest-path {}", quote(manifest));
        }
        let fetch_and_build = format!("{fetch} && {{ {}; }}", arguments.early_build(&project.root));

        Setup {
            script: Script {
                helpers: Vec::new(),
                commands,
            },
            install: vec![shell(&fetch_and_build)],
            inputs: repo::globs_in(&project.root, SETUP_INPUTS),
            path,
            variables: variables(&[
                ("CARGO_HOME", &cargo_home),
                ("CARGO_TARGET_DIR", &places.build),
                // The host copies the build folder, so these two keep it small.
                ("CARGO_PROFILE_DEV_DEBUG", "0"),
                ("CARGO_PROFILE_TEST_DEBUG", "0"),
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

    fn invoke(
        project: Project,
        settings: Settings,
        places: Places,
        selection: Selection,
    ) -> Invocation {
        let arguments = Arguments::parse(&settings.arguments);
        let script = command::test_script(&project.root, &arguments, &selection, &places.exchange);
        streaming(&script, RESULT_LINES)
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
