//! The context extractor for Python.

use patchproof_sdk::extractor::{Fact, Guest, Outline, Source};
use patchproof_sdk::facts::Signs;
use patchproof_sdk::tags;

const SIGNS: Signs = Signs {
    manifests: "{pyproject.toml,setup.py,setup.cfg,requirements*.txt,Pipfile}",
    frameworks: &[
        ("django", "Django"),
        ("fastapi", "FastAPI"),
        ("flask", "Flask"),
        ("sqlalchemy", "SQLAlchemy"),
        ("pydantic", "Pydantic"),
        ("celery", "Celery"),
        ("numpy", "NumPy"),
        ("pandas", "pandas"),
        ("torch", "PyTorch"),
    ],
    entry_points: &[
        "{manage,main,app}.py",
        "{*,src/*}/{__main__,cli,wsgi,asgi}.py",
    ],
    conventions: &[
        (
            "{pyproject.toml,.pre-commit-config.yaml}",
            "ruff",
            "checked by ruff",
        ),
        (
            "{pyproject.toml,.pre-commit-config.yaml}",
            "black",
            "formatted by black",
        ),
        (
            "{setup.cfg,tox.ini,.flake8}",
            "[flake8]",
            "checked by flake8",
        ),
        (
            "{pyproject.toml,setup.cfg,mypy.ini}",
            "mypy]",
            "types checked by mypy",
        ),
    ],
    versions: &["requires-python", "python_requires", "python = "],
};

struct Python;
patchproof_sdk::export_extractor!(Python);

impl Guest for Python {
    fn extract(sources: Vec<Source>) -> Vec<Outline> {
        sources
            .iter()
            .map(|source| tags::outline("python", &source.text, include_str!("tags.scm"), imported))
            .collect()
    }

    fn facts(tests: Vec<String>) -> Vec<Fact> {
        SIGNS.facts(&tests)
    }
}

/// A name after `from` may be a module too.
fn imported(statement: &str) -> Vec<String> {
    let code: Vec<&str> = statement
        .lines()
        .filter_map(|line| line.split('#').next())
        .collect();
    let code = code
        .join(" ")
        .replace(['(', ')', '\\'], " ")
        .replace(".import ", ". import ");
    let code = format!(" {code}");
    let (source, names) = code.split_once(" import ").unwrap_or_default();
    let names = names
        .split(',')
        .filter_map(|item| item.split_whitespace().next())
        .filter(|name| *name != "*");
    let Some(source) = source.trim().strip_prefix("from").map(str::trim) else {
        return names
            .flat_map(|name| module_or_package(name.replace('.', "/")))
            .collect();
    };
    let module = source.trim_start_matches('.');
    let folder = match source.len() - module.len() {
        0 => String::new(),
        1 => "./".into(),
        dots => "../".repeat(dots - 1),
    };
    let module = folder + &module.replace('.', "/");
    let members = names.map(|name| format!("{}/{name}", module.trim_end_matches('/')));
    members
        .chain([module.clone()])
        .flat_map(module_or_package)
        .collect()
}

fn module_or_package(path: String) -> Vec<String> {
    if path.ends_with('/') {
        vec![path + "__init__"]
    } else {
        vec![format!("{path}/__init__"), path]
    }
}

#[cfg(test)]
mod tests {
    use super::imported;

    #[test]
    fn statements_become_paths() {
        let modules = |statement| {
            Vec::from_iter(
                imported(statement)
                    .into_iter()
                    .filter(|path| !path.ends_with("__")),
            )
        };
        assert_eq!(modules("import a.b as c, d"), ["a/b", "d"]);
        assert_eq!(
            modules("from ..a import (\n  x,  # y\n  z as w)"),
            ["../a/x", "../a/z", "../a"]
        );
        assert_eq!(
            imported("from . import x"),
            ["./x/__init__", "./x", "./__init__"]
        );
        assert_eq!(imported("from a import *"), ["a/__init__", "a"]);
    }
}
