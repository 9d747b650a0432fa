//! Describes how to make a project's virtual environment. `helpers/patchproof_install.py` does the
//! work.

use patchproof_sdk::runner::{Helper, Places, Project, Script, Settings, Setup};
use patchproof_sdk::script::{helper, variables};
use patchproof_sdk::{path, repo};

const INSTALLER: &str = include_str!("../helpers/patchproof_install.py");
const REQUIREMENTS_MODULE: &str = include_str!("../helpers/patchproof_requirements.py");

const MANIFESTS: &[&str] = &[
    "{pyproject.toml,setup.py,setup.cfg,tox.ini,.python-version,uv.lock,poetry.lock}",
    "{*,test/*,tests/*}requirements*.txt",
    "requirements/**/*.txt",
];
/// Set-up compiles extension modules from these files, so it must run again when one changes.
const EXTENSION_SOURCES: &str = "**/*.{c,cc,cpp,h,pyx,pxd,rs}";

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

    let mut commands = Vec::new();
    let mut variables = variables(&[
        ("VIRTUAL_ENV", &places.environment),
        // Python checks cached bytecode by the source's size and its time in whole seconds, so it
        // can miss the second of two quick edits.
        ("PYTHONDONTWRITEBYTECODE", "1"),
        // This keeps the order of sets, and so of tests' parameters, the same in every run.
        ("PYTHONHASHSEED", "0"),
    ]);
    if settings.existing_environment {
        // If the user's environment has the project installed at all, it points at another copy.
        let source_folder = format!("{}/{}", places.tree, path::join(root, "src"));
        variables.push(("PYTHONPATH".into(), source_folder));
    } else if settings.own_install {
        // The user's install command may call pip.
        commands.push(installer("create-with-pip"));
    } else {
        commands.push(installer("create"));
    }

    Setup {
        script: Script {
            helpers: installer_helpers(),
            commands,
        },
        install: vec![installer("install")],
        datable: has_unlocked_dependencies(root),
        inputs: setup_inputs(root),
        stale: repo::globs_in(root, &["**/__pycache__/**", "build/lib*/**"]),
        path: vec![format!("{}/bin", places.environment)],
        variables,
        ..Setup::default()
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

fn setup_inputs(root: &str) -> Vec<String> {
    let mut inputs = repo::globs_in(root, MANIFESTS);
    if repo::has(root, "{setup.py,pyproject.toml}") {
        inputs.extend(repo::globs_in(root, &[EXTENSION_SOURCES]));
    }
    inputs
}
