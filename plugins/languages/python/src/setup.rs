//! Describes how to make a project's virtual environment. `helpers/patchproof_install.py` does the
//! work.

use patchproof_sdk::runner::{Helper, Places, Project, Script, Settings, Setup};
use patchproof_sdk::script::{helper, variables};
use patchproof_sdk::{path, repo};
use serde_json::{Value, json};

use crate::build_system::{BuildSystem, EXTENSION_SOURCES};
use crate::local_packages::LocalPackages;
use crate::manifests::manifest_globs;
use crate::pyproject;
use crate::trees::METADATA_FOLDER;
use crate::workspace::{Packages, Relations};

const INSTALLER_MODULES: [(&str, &str); 5] = [
    (
        "patchproof_install.py",
        include_str!("../helpers/patchproof_install.py"),
    ),
    (
        "patchproof_interpreter.py",
        include_str!("../helpers/patchproof_interpreter.py"),
    ),
    (
        "patchproof_locks.py",
        include_str!("../helpers/patchproof_locks.py"),
    ),
    (
        "patchproof_project.py",
        include_str!("../helpers/patchproof_project.py"),
    ),
    (
        "patchproof_requirements.py",
        include_str!("../helpers/patchproof_requirements.py"),
    ),
];
/// `drive_pytest.py` leaves out the folders that this variable lists.
const NESTED_PROJECTS_VARIABLE: &str = "PATCHPROOF_NESTED_PROJECTS";
const LOCK_FILES: &str = "{uv,poetry}.lock";
const STALE_FILES: &[&str] = &["**/__pycache__/**", "build/lib*/**"];
const OTHER_BUILD_FILES: &str = "**/{CMakeLists.txt,meson.build,Cargo.toml}";

/// Returns a set-up that makes a virtual environment with the project, its test dependencies and
/// `extra_packages`.
pub fn prepare(
    project: &Project,
    settings: &Settings,
    places: &Places,
    extra_packages: &[&str],
) -> Setup {
    let root = &project.root;
    let relations = Packages::read().relations(root);
    let installer = |action| installer_command(action, settings, places, extra_packages);

    let source_folder = format!("{}/{}", places.tree, path::join(root, "src"));
    let mut commands = Vec::new();
    let mut variables = variables(&[
        ("VIRTUAL_ENV", &places.environment),
        // Python checks cached bytecode by the source's size and its time in whole seconds, so it
        // can miss the second of two quick edits.
        ("PYTHONDONTWRITEBYTECODE", "1"),
    ]);
    if settings.existing_environment {
        // If the user's environment has the project installed at all, it points at another copy.
        variables.push(("PYTHONPATH".into(), source_folder));
    } else if settings.own_install {
        // The user's install command may call pip.
        commands.push(installer("create-with-pip"));
    } else {
        commands.push(installer("create"));
    }

    // The base decides this. If a patch gives a member its first tests, this project runs them.
    if !relations.nested_projects.is_empty() {
        let members = relations.nested_projects.iter();
        let folders: Value = members.filter_map(|it| path::relative(root, it)).collect();
        variables.push((NESTED_PROJECTS_VARIABLE.into(), folders.to_string()));
    }

    // pip throws its build tools away, but each tree is built again without the network.
    let build_system = BuildSystem::read(root);
    if build_system.generator_inputs().is_some() && !settings.existing_environment {
        let tools: Vec<&str> = build_system.tools.iter().map(String::as_str).collect();
        commands.push(installer_command("build-tools", settings, places, &tools));
    }

    let mut inputs = manifest_globs(root, settings.requirements_file.as_deref());
    let local_packages = LocalPackages::find(root, &inputs, &relations.dependencies);
    if let Some(workspace_root) = &relations.workspace_root {
        inputs.extend(repo::globs_in(
            workspace_root,
            &["pyproject.toml", LOCK_FILES],
        ));
    }
    if build_system.is_install_only() {
        inputs.extend(repo::globs_in(
            root,
            &[EXTENSION_SOURCES, OTHER_BUILD_FILES],
        ));
    }
    inputs.extend(local_packages.setup_inputs());
    let mut stale = repo::globs_in(root, STALE_FILES);
    for folder in &local_packages.folders {
        stale.extend(repo::globs_in(folder, STALE_FILES));
    }

    let mut install = installer("install");
    if !local_packages.folders.is_empty() {
        // Otherwise an older pip does not record which folder a package came from.
        install.splice(..0, ["env".into(), "PIP_USE_PEP517=true".into()]);
    }

    // The user's `pip install .` copies the base's modules, which must not hide those of the tree.
    let mut offline_variables = Vec::new();
    let import_path = import_path(root, &local_packages, places);
    if settings.own_install && !import_path.is_empty() {
        offline_variables.push(("PYTHONPATH".into(), import_path));
    }

    Setup {
        script: Script {
            helpers: installer_helpers(root, &relations, places),
            commands,
        },
        install: vec![install],
        datable: has_unlocked_dependencies(root, &relations),
        inputs,
        stale,
        path: vec![format!("{}/bin", places.environment)],
        variables,
        offline_variables,
    }
}

fn installer_helpers(root: &str, relations: &Relations, places: &Places) -> Vec<Helper> {
    let mut helpers = Vec::from(INSTALLER_MODULES.map(|(name, source)| helper(name, source)));
    let description = describe_project(root, relations, places);
    helpers.push(helper("project.json", &description.to_string()));
    helpers
}

/// Writes what `helpers/patchproof_project.py` reads. Python has no TOML parser before 3.11.
fn describe_project(root: &str, relations: &Relations, places: &Places) -> Value {
    let describe = |folder: &str| {
        let absolute_folder = path::join(&places.tree, folder);
        json!({"folder": absolute_folder, "pyproject": pyproject::read(folder)})
    };
    json!({
        "package": describe(root),
        "workspace_root": describe(relations.workspace_root.as_deref().unwrap_or(root)),
        "tool_lists": Value::from_iter(relations.tool_lists.iter().map(|it| describe(it))),
        "dependencies": Value::from_iter(relations.dependencies.iter().map(|it| describe(it))),
    })
}

fn installer_command(
    action: &str,
    settings: &Settings,
    places: &Places,
    extra_packages: &[&str],
) -> Vec<String> {
    // `-E` ignores the PYTHON* variables, and `-B` writes no bytecode.
    let mut command = vec![
        "python3".into(),
        "-E".into(),
        "-B".into(),
        format!("{}/patchproof_install.py", places.exchange),
        action.into(),
        places.environment.clone(),
        places.downloads.clone(),
    ];
    command.extend(extra_packages.iter().map(|package| package.to_string()));
    command.push(format!("--metadata={}/{METADATA_FOLDER}", places.build));
    if let Some(day) = &settings.as_of {
        command.push(format!("--as-of={day}"));
    }
    if let Some(file) = &settings.requirements_file {
        command.push(format!("--requirements={file}"));
    }
    command
}

fn has_unlocked_dependencies(root: &str, relations: &Relations) -> bool {
    let workspace_root = relations.workspace_root.as_deref().unwrap_or(root);
    repo::has(root, "{pyproject.toml,setup.py,*requirements*.txt}")
        && repo::find_in_each(&[root, workspace_root], &[LOCK_FILES]).is_empty()
}

/// Returns a search path with the sources of those packages that need no build. Tests start in the
/// project's own folder, so that is left out.
fn import_path(root: &str, local_packages: &LocalPackages, places: &Places) -> String {
    let local_folders = local_packages.folders.iter().map(String::as_str);
    let mut folders = Vec::new();
    for folder in [root].into_iter().chain(local_folders) {
        let build_system = BuildSystem::read(folder);
        if build_system.generator_inputs().is_some() || build_system.is_install_only() {
            continue;
        }
        let absolute_folder = path::join(&places.tree, folder);
        if repo::has(folder, "src/**/*.py") && !repo::has(folder, "src/__init__.py") {
            folders.push(path::join(&absolute_folder, "src"));
        } else if folder != root {
            folders.push(absolute_folder);
        }
    }
    folders.join(":")
}
