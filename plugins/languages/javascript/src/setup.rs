//! Describes how to install a project's dependencies.

use patchproof_sdk::runner::{Places, Project, Script, Settings, Setup};
use patchproof_sdk::script::{quote, shell, variables};
use patchproof_sdk::{path, repo};

use crate::package_manager::{LOCK_FILES, choose_package_manager};
use crate::workspace::{find_workspace_root, members};

const SETUP_INPUTS: &[&str] = &[
    LOCK_FILES,
    "**/package.json",
    "{.npmrc,.yarnrc.yml,pnpm-workspace.yaml}",
    // The package manager, or an install script, applies these to the installed packages.
    "{patches,.yarn/patches}/*.patch",
];
/// This keeps install scripts from downloading browsers and from installing git hooks.
pub const EXPORT_INSTALL_VARIABLES: &str =
    "export PUPPETEER_SKIP_DOWNLOAD=1 CYPRESS_INSTALL_BINARY=0 HUSKY=0";

/// Returns a set-up that installs the dependencies with the project's package manager. In a
/// monorepo, it installs from the root of the workspace that the project belongs to.
pub fn prepare(project: &Project, settings: &Settings, places: &Places) -> Setup {
    let workspace_root = find_workspace_root(&project.root);
    let workspace_path = quote(&format!("{}/{workspace_root}", places.tree));
    let environment = quote(&places.environment);
    let manager = choose_package_manager(workspace_root, settings);

    let mut commands = Vec::new();
    if settings.existing_environment {
        let line = format!("cd {workspace_path} && ln -sfn {environment} node_modules");
        commands.push(shell(&line));
    } else if let Some(package) = &manager.npm_package {
        let package = quote(package);
        let line = format!("npm install --silent --global --prefix {environment} {package}");
        commands.push(shell(&line));
    }

    // Install scripts that download a browser often fail, and unit tests seldom need them. So a
    // failed install is tried again without scripts.
    let install = &manager.install_command;
    let install_line = format!(
        "cd {workspace_path} && {EXPORT_INSTALL_VARIABLES} && \
         {{ [ -d node_modules ] || {install} || {install} --ignore-scripts; }}"
    );

    Setup {
        script: Script {
            helpers: Vec::new(),
            commands,
        },
        install: vec![shell(&install_line)],
        datable: !repo::has(workspace_root, LOCK_FILES),
        inputs: setup_inputs(workspace_root),
        path: vec![
            bin_folder(places, &project.root),
            bin_folder(places, workspace_root),
            format!("{}/bin", places.environment),
        ],
        variables: variables(&[
            ("npm_config_cache", &places.downloads),
            ("npm_config_update_notifier", "false"),
            ("YARN_ENABLE_GLOBAL_CACHE", "false"),
            ("YARN_NODE_LINKER", "node-modules"),
        ]),
        offline_variables: variables(&[
            ("npm_config_offline", "true"),
            // Only set-up can reach the downloads folder.
            ("npm_config_cache", &format!("{}/npm", places.build)),
        ]),
        ..Setup::default()
    }
}

/// A dependency that is given by its path may be an archive, or lie outside the workspace.
fn setup_inputs(workspace_root: &str) -> Vec<String> {
    let mut inputs = repo::globs_in(workspace_root, SETUP_INPUTS);
    for member in members(workspace_root) {
        for linked_path in member.package.linked_folders() {
            if let Some(target) = path::resolve(&member.root, linked_path) {
                inputs.extend(repo::globs_in(&target, &["", "package.json"]));
            }
        }
    }
    inputs
}

/// Returns the absolute path of the folder that holds the programs of a package's dependencies.
fn bin_folder(places: &Places, package_root: &str) -> String {
    let folder = path::join(package_root, "node_modules/.bin");
    format!("{}/{folder}", places.tree)
}
