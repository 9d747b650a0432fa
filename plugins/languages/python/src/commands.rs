//! The commands for set-up and for tests. The logic that needs Python is in `helpers/`.

use patchproof_sdk::runner::{Invocation, Places, Project, Script, Selection, Settings, Setup};
use patchproof_sdk::script::{helper, quote, quote_all, reporting, variables};
use patchproof_sdk::{events, path, repo};

const MANIFESTS: &[&str] = &[
    "{pyproject.toml,setup.py,setup.cfg,tox.ini,.python-version,uv.lock,poetry.lock}",
    "{*,test/*,tests/*}requirements*.txt",
    "requirements/**/*.txt",
];
/// Set-up compiles these into the tree, so its output is only as fresh as they are.
const EXTENSION_SOURCES: &str = "**/*.{c,cc,cpp,h,pyx,pxd,rs}";

/// Makes a virtual environment with the project, its test dependencies and `packages`.
pub fn prepare(
    project: &Project,
    settings: &Settings,
    places: &Places,
    packages: &[&str],
) -> Setup {
    let root = &project.root;
    let installer = |action: &str| {
        let script = format!("{}/patchproof_install.py", places.exchange);
        let words = [
            "python3",
            "-E",
            "-B",
            &script,
            action,
            &places.environment,
            &places.downloads,
        ];
        let dated = settings.as_of.iter().map(|day| format!("--as-of={day}"));
        let listed = settings
            .requirements_file
            .iter()
            .map(|file| format!("--requirements={file}"));
        words
            .iter()
            .chain(packages)
            .map(|word| word.to_string())
            .chain(dated)
            .chain(listed)
            .collect::<Vec<_>>()
    };
    let mut setup = Setup {
        script: Script {
            helpers: vec![
                helper(
                    "patchproof_install.py",
                    include_str!("../helpers/patchproof_install.py"),
                ),
                helper(
                    "patchproof_requirements.py",
                    include_str!("../helpers/patchproof_requirements.py"),
                ),
            ],
            commands: vec![installer(if settings.own_install {
                "create-with-pip"
            } else {
                "create"
            })],
        },
        install: vec![installer("install")],
        datable: repo::has(root, "{pyproject.toml,setup.py,*requirements*.txt}")
            && !repo::has(root, "{uv,poetry}.lock"),
        inputs: repo::globs_in(root, MANIFESTS),
        stale: repo::globs_in(root, &["**/__pycache__/**", "build/lib*/**"]),
        path: vec![format!("{}/bin", places.environment)],
        variables: variables(&[
            ("VIRTUAL_ENV", &places.environment),
            // Bytecode is checked by size and whole seconds, which two quick edits can fool.
            ("PYTHONDONTWRITEBYTECODE", "1"),
            // The same order of sets, and so of parameters, in every run.
            ("PYTHONHASHSEED", "0"),
        ]),
        ..Setup::default()
    };
    if repo::has(root, "{setup.py,pyproject.toml}") {
        setup
            .inputs
            .extend(repo::globs_in(root, &[EXTENSION_SOURCES]));
    }
    if settings.existing_environment {
        // The user's environment knows the project at another place, if at all.
        let folder = format!("{}/{}", places.tree, path::join(root, "src"));
        setup.variables.push(("PYTHONPATH".into(), folder));
        setup.script.commands.clear();
    }
    setup
}

/// Runs `driver`, a script that reads `selection.json` and writes `report.jsonl`.
pub fn invoke(
    project: &Project,
    settings: &Settings,
    places: &Places,
    selection: &Selection,
    driver: &str,
) -> Invocation {
    let helpers = vec![
        helper("patchproof_driver.py", driver),
        helper(
            "patchproof_report.py",
            include_str!("../helpers/patchproof_report.py"),
        ),
        helper(
            "patchproof_unittest.py",
            include_str!("../helpers/patchproof_unittest.py"),
        ),
        helper(
            "selection.json",
            &events::selection_json(&project.root, selection),
        ),
    ];
    let line = format!(
        "exec python {}/patchproof_driver.py {}",
        quote(&places.exchange),
        quote_all(&settings.arguments)
    );
    reporting(&line, helpers, "report.jsonl")
}
