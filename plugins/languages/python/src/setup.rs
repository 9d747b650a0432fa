//! Describes how to make a project's virtual environment. `helpers/patchproof_install.py` does the
//! work.

use patchproof_sdk::runner::{Helper, Places, Project, Script, Settings, Setup};
use patchproof_sdk::script::{helper, variables};
use patchproof_sdk::{path, repo};

use crate::build_system::{BuildSystem, EXTENSION_SOURCES};
use crate::manifests::manifest_globs;

const INSTALLER: &str = include_str!("../helpers/patchproof_install.py");
const REQUIREMENTS_MODULE: &str = include_str!("../helpers/patchproof_requirements.py");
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
        variables.push(("PYTHONPATH".into(), source_folder.clone()));
    } else if settings.own_install {
        // The user's install command may call pip.
        commands.push(installer("create-with-pip"));
    } else {
        commands.push(installer("create"));
    }

    // pip throws its build tools away, but each tree is built again without the network.
    let build_system = BuildSystem::read(root);
    if build_system.generator_inputs().is_some() && !settings.existing_environment {
        let tools: Vec<&str> = build_system.tools.iter().map(String::as_str).collect();
        commands.push(installer_command("build-tools", settings, places, &tools));
    }

    // The user's `pip install .` copies the base's modules, which must not hide those of the tree.
    let mut offline_variables = Vec::new();
    let is_pure = build_system.generator_inputs().is_none() && !build_system.is_install_only();
    let has_source_layout = repo::has(root, "src/**/*.py") && !repo::has(root, "src/__init__.py");
    if settings.own_install && is_pure && has_source_layout {
        offline_variables.push(("PYTHONPATH".into(), source_folder));
    }

    Setup {
        script: Script {
            helpers: installer_helpers(),
            commands,
        },
        install: vec![installer("install")],
        datable: has_unlocked_dependencies(root),
        inputs: setup_inputs(root, settings, &build_system),
        stale: repo::globs_in(root, &["**/__pycache__/**", "build/lib*/**"]),
        path: vec![format!("{}/bin", places.environment)],
        variables,
        offline_variables,
    }
}

fn installer_helpers() -> Vec<Helper> {
    vec![
        helper("patchproof_install.py", INSTALLER),
        helper("patchproof_requirements.py", REQUIREMENTS_MODULE),
    ]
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
    if let Some(day) = &settings.as_of {
        command.push(format!("--as-of={day}"));
    }
    if let Some(file) = &settings.requirements_file {
        command.push(format!("--requirements={file}"));
    }
    command
}

fn has_unlocked_dependencies(root: &str) -> bool {
    repo::has(root, "{pyproject.toml,setup.py,*requirements*.txt}")
        && !repo::has(root, "{uv,poetry}.lock")
}

fn setup_inputs(root: &str, settings: &Settings, build_system: &BuildSystem) -> Vec<String> {
    let mut inputs = manifest_globs(root, settings.requirements_file.as_deref());
    if build_system.is_install_only() {
        inputs.extend(repo::globs_in(
            root,
            &[EXTENSION_SOURCES, OTHER_BUILD_FILES],
        ));
    }
    inputs
}
