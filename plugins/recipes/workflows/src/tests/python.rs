//! Tests of the recipes of Python projects.

use super::check;

const PACKAGE: (&str, &str) = (
    "pyproject.toml",
    "[project]\nname = 'My_Calc'\noptional-dependencies = {test = [], fast = [], docs = []}\n\
     [dependency-groups]\ndev = ['ruff', {include-group = 'db'}]\ndb = ['peewee>=3']",
);
const KEEP_EDITABLE: &str = "install: python -m pip list --editable | grep -q \" $(pwd -P)$\" || \
                             python -m pip install --no-deps -e .";

#[test]
fn what_the_runner_installs_anyway_is_dropped_silently() {
    let files = [
        PACKAGE,
        ("requirements.txt", "a"),
        ("requirements/test.txt", "b"),
    ];
    let scripts = [
        "python3 -m pip install --upgrade pip setuptools wheel",
        "pip install flake8 pytest pytest-cov tox coveralls '.[test,docs]'",
        "if [ -f requirements.txt ]; then pip install -r requirements.txt -rrequirements/test.txt; fi",
        "flake8 . && pip freeze",
        "python -Im coverage run --source x -m pytest -x -n auto --cov calc -W error --junitxml=a.xml",
    ];
    check("pytest", &files, &scripts, &[]);
}

#[test]
fn the_code_of_the_repository_is_never_installed_as_a_copy() {
    let files = [
        PACKAGE,
        ("plugin/setup.py", ""),
        ("ci.txt", "six\n./plugin\n"),
    ];
    let editable_project = "install: python -m pip install -e '.[fast]'";
    for (script, expected) in [
        ("pip install .[fast]", vec![editable_project]),
        (
            "uv pip install --system -U 'my-calc[fast]'",
            vec![editable_project],
        ),
        (
            "cd plugin && pip install .",
            vec!["install: python -m pip install -e ./plugin", KEEP_EDITABLE],
        ),
        (
            "pip install -r ci.txt",
            vec![
                "install: python -m pip install six -e ./plugin",
                KEEP_EDITABLE,
            ],
        ),
        ("python setup.py install", vec![]),
        (
            "pip install dist/*.whl",
            vec![
                "omitted: pip install dist/*.whl \
                 (it installs a copy of the repository's code, which would hide the patch)",
            ],
        ),
    ] {
        check("pytest", &files, &[script, "pytest"], &expected);
    }
}

#[test]
fn other_installers_are_translated_unless_the_runner_has_read_their_lock_file() {
    let scripts = ["uv run --extra fast --with six pytest"];
    let expected = [
        "install: python -m pip install six",
        "install: python -m pip install 'peewee>=3' -e '.[fast]'",
    ];
    check("pytest", &[PACKAGE], &scripts, &expected);
    check(
        "pytest",
        &[PACKAGE, ("uv.lock", "")],
        &["uv sync --all-extras", "uv run pytest"],
        &[],
    );

    let poetry = "[tool.poetry]\npackage-mode = false\n[tool.poetry.group.test.dependencies]\nfreezegun = '^1.2'";
    let expected = [
        "install: python -m ensurepip --default-pip",
        "install: python -m pip install 'freezegun>=1.2,==1.*'",
    ];
    let scripts = ["poetry install", "poetry run python -m unittest"];
    check(
        "unittest",
        &[("pyproject.toml", poetry)],
        &scripts,
        &expected,
    );
}

#[test]
fn an_install_from_another_address_is_omitted() {
    let files = [
        ("ci.txt", "-r more.txt"),
        ("more.txt", "x @ git+https://example.com/x"),
    ];
    for script in [
        "pip install git+https://example.com/x",
        "pip install -i mirror x",
        "pip install -r ci.txt",
    ] {
        let omission = format!("omitted: {script} (it downloads from an address of its own)");
        check("pytest", &files, &[script, "pytest"], &[&omission]);
    }
}

#[test]
fn paths_are_kept_only_if_they_change_what_is_collected() {
    let tests = [
        ("src/calc.py", ""),
        ("tests/unit/test_a.py", ""),
        ("tests/slow/test_b.py", ""),
    ];
    let with_settings = [
        &tests[..],
        &[("pytest.ini", "[pytest]\ntestpaths = tests\n")],
    ]
    .concat();

    check(
        "pytest",
        &tests,
        &["pytest tests/ -p plugin"],
        &["arguments: -p plugin"],
    );
    check(
        "pytest",
        &tests,
        &["pytest -m 'not slow' tests/unit"],
        &["narrowing: -m not slow tests/unit"],
    );
    check(
        "pytest",
        &tests,
        &["pytest tests/unit", "pytest tests/slow"],
        &[],
    );
    let scripts = ["pytest src", "pytest"];
    check(
        "pytest",
        &with_settings,
        &scripts,
        &["suite src (pytest): src"],
    );
    check(
        "pytest",
        &with_settings,
        &[
            "pytest tests",
            "pytest --doctest-modules src",
            "PURE=1 pytest",
        ],
        &[
            "suite doctest-modules-src (pytest): --doctest-modules src",
            "suite pure (pytest): PURE=1",
        ],
    );
}

#[test]
fn a_plain_tox_environment_gives_its_variables_and_arguments() {
    let tox = "[testenv]\nsetenv =\n  MODE = test\n  HOME_DIR = {envtmpdir}\n\
               commands = pytest --ds=site.settings {posargs:-m fast}\n\
               [testenv:lint]\ncommands = flake8";
    let expected = [
        "MODE=test",
        "arguments: --ds=site.settings",
        "narrowing: -m fast",
    ];
    check(
        "pytest",
        &[("tox.ini", tox)],
        &["tox -e lint", "tox -e py312"],
        &expected,
    );
}

#[test]
fn packages_that_are_installed_between_two_runs_of_the_tests_are_installed_too() {
    let scripts = [
        "pytest",
        "pip install numpy",
        "pytest",
        "pip uninstall numpy",
        "pip install old",
        "pytest",
    ];
    check(
        "pytest",
        &[],
        &scripts,
        &["install: python -m pip install numpy"],
    );
}

#[test]
fn django_gets_its_settings_and_its_generated_files() {
    let scripts = [
        "python manage.py migrate && python manage.py compilemessages",
        "./manage.py test --settings site.ci --parallel 4 --failfast",
    ];
    let expected = [
        "run: python manage.py compilemessages",
        "arguments: --settings=site.ci",
    ];
    check("django", &[("manage.py", "")], &scripts, &expected);
}
