//! The commands for set-up and for tests. The logic that needs Python is in `helpers/`.

use patchproof_sdk::runner::{Helper, Invocation, Places, Project, Script, Selection, Setup};
use patchproof_sdk::{path, repo};
use serde_json::json;

const MANIFESTS: &[&str] = &[
    "{pyproject.toml,setup.py,setup.cfg,tox.ini,.python-version}",
    "{*,test/*,tests/*}requirements*.txt",
    "requirements/**/*.txt",
];
/// Set-up compiles these into the tree, so its output is only as fresh as they are.
const EXTENSION_SOURCES: &str = "**/*.{c,cc,cpp,h,pyx,pxd,rs}";

fn helper(name: &str, contents: &str) -> Helper {
    Helper { name: name.to_owned(), contents: contents.to_owned() }
}

/// Makes a virtual environment with the project, its test dependencies and `packages`.
pub fn prepare(project: &Project, places: &Places, packages: &[&str]) -> Setup {
    let installer = format!("{}/patchproof_install.py", places.exchange);
    let command = ["python3", "-I", "-B", &installer, &places.environment, &places.cache];
    let command = command.iter().chain(packages).map(|word| word.to_string()).collect();
    Setup {
        script: Script {
            helpers: vec![helper("patchproof_install.py", include_str!("../helpers/patchproof_install.py"))],
            commands: vec![command],
        },
        inputs: repo::globs_in(&project.root, &[MANIFESTS, &[EXTENSION_SOURCES]].concat()),
        stale: repo::globs_in(&project.root, &["**/__pycache__/**", "build/lib*/**"]),
        path: vec![format!("{}/bin", places.environment)],
        variables: vec![
            ("VIRTUAL_ENV".into(), places.environment.clone()),
            // Bytecode is checked by size and whole seconds, which two quick edits can fool.
            ("PYTHONDONTWRITEBYTECODE".into(), "1".into()),
            // The same order of sets, and so of parameters, in every run.
            ("PYTHONHASHSEED".into(), "0".into()),
        ],
    }
}

/// Runs `driver`, a script that reads `selection.json` and writes `report.jsonl`.
pub fn invoke(project: &Project, places: &Places, selection: &Selection, driver: &str) -> Invocation {
    let local = |file| path::relative(&project.root, file);
    let selection = match selection {
        Selection::All => json!(null),
        Selection::Files(files) => files.iter().map(|file| json!([local(file), null, []])).collect(),
        Selection::Named(tests) => {
            tests.iter().map(|test| json!([local(&test.file), test.name, test.except])).collect()
        }
    };
    Invocation {
        script: Script {
            helpers: vec![
                helper("patchproof_driver.py", driver),
                helper("patchproof_report.py", include_str!("../helpers/patchproof_report.py")),
                helper("selection.json", &selection.to_string()),
            ],
            commands: vec![vec!["python".into(), format!("{}/patchproof_driver.py", places.exchange)]],
        },
        reports: vec!["report.jsonl".into()],
    }
}
