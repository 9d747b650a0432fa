//! Tells from the name of a job, a script or a package what it is for.
//!
//! A list of names is one text, with spaces between them.

/// These programs and packages check code, build documentation or report on a run.
const CHECKING_TOOLS: &str = "\
    actionlint attw bandit basedpyright biome black c8 cc-test-reporter check-manifest \
    clang-format clang-tidy codacy-coverage codecov codecov-cli codespell commitlint coverage \
    coveralls cppcheck cspell diff-cover doc8 docformatter doxygen dprint errcheck flake8 flow \
    gcov gcovr genhtml go-junit-report gocov gocover-cobertura gofmt gofumpt goimports gosec \
    goveralls govulncheck interrogate isort jscs jsdoc jshint knip lcov misspell mkdocs mypy nyc \
    oxfmt pdoc pep8 php-coveralls php-cs-fixer phpcbf phpcs phpmd phpstan pint pip-audit \
    pre-commit prek prettier psalm pycodestyle pydocstyle pyflakes pyrefly pyright pyroma \
    pytest-github-actions-annotate-failures python-coveralls pytype pyupgrade rector revive \
    rubocop ruff rustfmt safety semistandard shellcheck size-limit sonar-scanner sphinx \
    sphinx-build standard standardrb staticcheck tsd tstyche twine ty typedoc typos vue-tsc \
    vulture xo yapf yard";
/// A script with one of these words in its name prepares nothing that tests need.
const CHECKING_WORDS: &str = "\
    analyse analyze audit bench benchmark benchmarks changelog checkstyle clean clippy codestyle \
    cs deploy doc docs documentation dts fmt format formatting fuzz license licenses licence \
    linter linters linting lints perf performance publish release report size spell spellcheck \
    spelling stan style tidy type typecheck types typing typings upload version vet website";
const TEST_WORDS: &str = "\
    test tests testing spec specs unit unittest unittests e2e integration runtests cover \
    coverage cov";
/// Tests of these kinds are often kept apart from the usual ones.
const SPECIAL_TEST_WORDS: &str = "e2e integration integ acceptance functional slow";
pub const COVERAGE_WORDS: &str = "cover coverage cov";
const SET_UP_WORDS: &str = "\
    before bootstrap build compile create data dependencies deps download env fetch fixtures gen \
    generate init install pre prepare requirements setup start";

pub fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name) && !name.is_empty()
}

/// Tells whether one of the words in `text` is in `list`.
pub fn mentions(text: &str, list: &str) -> bool {
    words(text).any(|word| is_listed(list, &word))
}

/// Tells whether each of the words in `text` is in `list`.
pub fn mentions_only(text: &str, list: &str) -> bool {
    words(text).all(|word| word.is_empty() || is_listed(list, &word))
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .map(str::to_lowercase)
}

pub fn is_checking_tool(name: &str) -> bool {
    is_listed(CHECKING_TOOLS, name) || name.ends_with("lint") || name.ends_with("lint-cli")
}

/// Tells whether a script or a target with this name checks, documents or publishes the code.
pub fn is_for_checks(name: &str) -> bool {
    let is_tool = |word: &str| is_checking_tool(word) && !is_listed("coverage c8 nyc", word);
    mentions(name, CHECKING_WORDS) || words(name).any(|word| is_tool(&word))
}

pub fn is_for_tests(name: &str) -> bool {
    mentions(name, TEST_WORDS) && !is_for_set_up(name) && !is_for_checks(name)
}

pub fn is_for_special_tests(name: &str) -> bool {
    mentions(name, SPECIAL_TEST_WORDS)
}

pub fn is_for_set_up(name: &str) -> bool {
    mentions(name, SET_UP_WORDS)
}
