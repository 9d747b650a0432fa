//! Names the files that mark a Python project, and those that hold its tests.

pub const MANIFESTS: &str = "{pyproject.toml,setup.py,setup.cfg,requirements.txt,manage.py}";
pub const TEST_MODULES: &[&str] = &[
    "**/test*.py",
    "**/*_test.py",
    "**/{test,tests}/**/*_tests.py",
];
