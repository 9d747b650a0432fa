//! Describes how to install a project's dependencies.

use crate::runner::{Places, Project, Script, Settings, Setup};
use crate::script::{quote, quote_all, shell, variables};
use crate::{path, repo};

use super::package_manager::{LOCK_FILES, choose_package_manager};
use super::workspace::{find_workspace_root, members};

const SETUP_INPUTS: &[&str] = &[
    LOCK_FILES,
    "**/package.json",
    "{.npmrc,.yarnrc.yml,pnpm-workspace.yaml}",
    // The package manager, or an install script, applies these to the installed packages.
    "{patches,.yarn/patches}/*.patch",
];
/// This keeps install scripts from downloading browsers and from installing git hooks.
pub(super) const EXPORT_INSTALL_VARIABLES: &str =
    "export PUPPETEER_SKIP_DOWNLOAD=1 CYPRESS_INSTALL_BINARY=0 HUSKY=0";

/// Returns a set-up that installs the dependencies with the project's package manager. In a
/// monorepo, it installs from the root of the workspace that the project belongs to.
///
/// `script` provides the package manager, so a set-up command of the user's or from CI can call it.
/// The programs of the installed packages are on `PATH`.
pub fn prepare(project: &Project, settings: &Settings, places: &Places) -> Setup {
    let workspace_root = find_workspace_root(&project.root);
    let workspace_path = quote(&format!("{}/{workspace_root}", places.tree));
    let environment = quote(&places.environment);
    let manager = choose_package_manager(workspace_root, settings);

    let mut commands = Vec::new();
    if settings.existing_environment {
        let line = format!("cd {workspace_path} && ln -sfn {environment} node_modules");
        commands.push(shell(&line));
    } else if !manager.npm_packages.is_empty() {
        let packages = quote_all(&manager.npm_packages);
        let line =
            format!("npm install --loglevel=error --global --prefix {environment} {packages}");
        commands.push(shell(&line));
    }

    // Install scripts that download a browser often fail, and unit tests seldom need them. So a
    // failed install is tried again without scripts.
    let install = &manager.install_command;
    let mut install_line = format!("{install} || {install} --ignore-scripts");
    // Another project of the workspace may have installed already. A folder that came with the tree
    // shows nothing of the kind.
    if settings.existing_environment || !has_incomplete_node_modules(workspace_root) {
        install_line = format!("[ -d node_modules ] || {install_line}");
    }
    let install_line =
        format!("cd {workspace_path} && {EXPORT_INSTALL_VARIABLES} && {{ {install_line}; }}");

    let mut setup = Setup {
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
    };
    if manager.name == "pnpm" {
        setup.variables.extend(pnpm_variables(&places.downloads));
        setup
            .offline_variables
            .extend(pnpm_variables(&places.build));
    }
    setup
}

/// Tells whether the tree has a `node_modules` that lacks a dependency. A project that commits all
/// of its dependencies may have edited them, so those are not installed again.
fn has_incomplete_node_modules(workspace_root: &str) -> bool {
    let folder = path::join(workspace_root, "node_modules");
    if !repo::has(&folder, "**") {
        return false;
    }
    let is_committed = |name: &str| repo::has(&path::join(&folder, name), "package.json");
    let members = members(workspace_root);
    let mut names = members
        .iter()
        .flat_map(|member| member.package.required_dependencies());
    !names.all(is_committed)
}

/// These are variables and not options, so that they also hold for a set-up command of the user's.
/// pnpm reads its settings from `npm_config_*` up to version 10, and then from `pnpm_config_*`.
fn pnpm_variables(writable_folder: &str) -> Vec<(String, String)> {
    let store = format!("{writable_folder}/pnpm");
    variables(&[
        ("npm_config_store_dir", &store),
        ("pnpm_config_store_dir", &store),
        // Otherwise `pnpm run` may try to install again, where there is no network.
        ("pnpm_config_verify_deps_before_run", "false"),
        // Set-up has chosen pnpm's version, so pnpm need not ask the registry for another.
        ("pnpm_config_pm_on_fail", "ignore"),
    ])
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::npm::run_script_command;
    use crate::testing::{places, project, repository, settings};

    fn lines(commands: &[Vec<String>]) -> String {
        commands.concat().join(" ")
    }

    #[test]
    fn the_manager_comes_from_the_files_of_the_workspace() {
        let engines =
            |managers: &str| format!(r#"{{"devEngines": {{"packageManager": {managers}}}}}"#);
        let pnpm = engines(r#"{"name": "pnpm", "version": "^9"}"#);
        let yarn = engines(r#"{"name": "yarn", "version": "^1.22"}"#);
        let either = engines(r#"[{"name": "pnpm"}, {"name": "npm", "version": "^10"}]"#);

        for (file, text, provided, install, run) in [
            (
                "package.json",
                &*pnpm,
                "'pnpm@^9'",
                " pnpm install",
                "pnpm run",
            ),
            (
                "package.json",
                &yarn,
                "'yarn@1'",
                " yarn install",
                "yarn run",
            ),
            (
                "package.json",
                &either,
                "'npm@^10'",
                " npm install",
                "npm run",
            ),
            (
                "pnpm-workspace.yaml",
                "",
                "'pnpm@10'",
                " pnpm install",
                "npm run",
            ),
        ] {
            repository(&[(file, text)]);

            let setup = prepare(&project(), &settings(), &places());

            assert!(lines(&setup.script.commands).ends_with(provided), "{text}");
            assert!(lines(&setup.install).contains(install), "{text}");
            assert_eq!(run_script_command(""), run);
        }
    }

    #[test]
    fn a_node_modules_in_the_tree_replaces_the_install_only_if_it_is_complete() {
        let package = r#"{"dependencies": {"a": "1"}, "devDependencies": {"@b/c": "1"}}"#;
        let is_skipped = |files: &[&str]| {
            let mut tree = vec![("package.json", package)];
            tree.extend(files.iter().map(|path| (*path, "{}")));
            repository(&tree);
            let setup = prepare(&project(), &settings(), &places());
            lines(&setup.install).contains("[ -d node_modules ]")
        };

        let first = "node_modules/a/package.json";
        assert!(is_skipped(&[first, "node_modules/@b/c/package.json"]));
        assert!(!is_skipped(&[first]));
        assert!(!is_skipped(&["node_modules/.gitkeep"]));
    }

    #[test]
    fn a_set_up_command_of_the_user_can_call_each_manager_that_has_a_lock_file() {
        repository(&[("package-lock.json", "{}"), ("yarn.lock", "")]);
        let settings = Settings {
            own_install: true,
            ..settings()
        };

        let setup = prepare(&project(), &settings, &places());

        assert!(lines(&setup.script.commands).ends_with("'/environment' 'yarn@1'"));
        assert!(setup.path.contains(&"/environment/bin".into()));
    }
}
