//! The context extractor for Python. It outlines source files and reports facts about the project.

mod imports;
mod mutations;

use patchproof_sdk::extractor::{Fact, Guest, Outline, Source};
use patchproof_sdk::facts::Signs;
use patchproof_sdk::tags;

use imports::import_paths;

const TAGS_QUERY: &str = include_str!("tags.scm");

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
            .map(|source| tags::outline("python", &source.text, TAGS_QUERY, import_paths))
            .collect()
    }

    fn facts(tests: Vec<String>) -> Vec<Fact> {
        SIGNS.facts(&tests)
    }
}
