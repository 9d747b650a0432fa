//! Chooses the variables of a job that its tests may need.

use crate::call::{REPOSITORY, Variables, is_known};
use crate::github::Variant;
use crate::names::{is_listed, mentions};
use crate::shell::assignment;

/// These move what the runners have placed, choose a compiler, or are read as arguments.
const DROPPED_NAMES: &str = "\
    PATH HOME USER SHELL TMPDIR TERM COLUMNS DISPLAY CI LANG LC_ALL OS PYTHON NODE GO JAVA JDK \
    RUBY PHP TARGET MSRV TOOLCHAIN VIRTUAL_ENV PYTHONHOME PYTHONUNBUFFERED PYTHONWARNINGS \
    PYTHONDEVMODE PYTHONFAULTHANDLER PYTHONDONTWRITEBYTECODE PYTHONWARNDEFAULTENCODING \
    PYTEST_ADDOPTS GOPATH GOROOT GOBIN GOFLAGS GOOS GOARCH GOARM GOPROXY GOSUMDB GOPRIVATE \
    GONOSUMDB GOTOOLCHAIN GOCACHE GOMODCACHE GOMAXPROCS GO111MODULE RUSTDOCFLAGS RUST_BACKTRACE \
    RUST_LOG RUST_TEST_THREADS CC CXX CPP AR LD CHOST CFLAGS CXXFLAGS CPPFLAGS LDFLAGS MAKEFLAGS BUILD_TYPE HUSKY \
    TESTOPTS SPEC_OPTS GEM_HOME GEM_PATH XDEBUG_MODE LD_PRELOAD LD_LIBRARY_PATH BASH_ENV ENV";
/// The variables that start with these belong to CI, or to tools that the runners set up.
const DROPPED_STARTS: &str = "\
    GITHUB_ GH_ GIT_ ACTIONS_ RUNNER_ PIP_ UV_ POETRY_ PDM_ PIPENV_ HATCH_ TOX NOX CONDA_ NPM_ \
    YARN_ PNPM_ COREPACK_ TURBO_ NX_ CARGO RUSTUP_ RUSTC_ NEXTEST_ MIRI MAVEN_ MVN_ GRADLE_ JAVA_ \
    _JAVA_ JDK_ BUNDLE_ COMPOSER_ CMAKE_ CTEST_ CIBW_ PUPPETEER_ PLAYWRIGHT_ CYPRESS_ DEBIAN_ \
    HOMEBREW_ DOCKER_ XDG_ PYTEST_XDIST_ VIRTUALENV_";
const DROPPED_WORDS: &str = "\
    color colors colour clicolor cache sccache ccache proxy registry mirror coverage cov codecov \
    coveralls sonar junit reporter verbose telemetry shard shards retry retries werror args \
    flags opts";
const TOOLCHAIN_WORDS: &str = "python py node nodejs go golang rust java jdk ruby php";
const VERSION_WORDS: &str = "version versions ver default latest min max stable nightly toolchain";
const KEPT_NAMES: &str = "BUNDLE_GEMFILE";

/// Returns the wanted ones of the variables that a command of `job` has.
pub fn wanted(variables: &Variables, job: &Variant) -> Variables {
    let mut wanted = Variables::new();
    for (name, value) in variables {
        if is_wanted_name(name)
            && let Some(value) = wanted_value(name, value, &job.services())
            && !job.is_constant(name)
        {
            wanted.insert(name.clone(), value);
        }
    }
    wanted
}

/// Returns the names of the variables that tests may need and that hold a secret.
pub fn secret_names(variables: &Variables) -> Vec<&str> {
    let secrets = variables
        .iter()
        .filter(|(name, value)| is_wanted_name(name) && value.contains("secrets."));
    secrets.map(|(name, _)| name.as_str()).collect()
}

/// Returns the names of the variables that tests may need, and that `given` has but `usual` has not.
///
/// A secret and the address of a service count too, because tests are often skipped without them.
pub fn changed_names<'a>(usual: &Variables, given: &'a Variables, job: &Variant) -> Vec<&'a str> {
    let meaning = |name: &str, value: &String| match value.as_str() {
        // The JavaScript frameworks set this by themselves.
        "test" if name == "NODE_ENV" => None,
        text if text.contains("secrets.") || text.contains("services.") => Some(value.clone()),
        text => wanted_value(name, text, &[]),
    };
    let is_changed = |(name, value): &(&String, &String)| {
        let usual_meaning = usual.get(*name).and_then(|value| meaning(name, value));
        is_wanted_name(name)
            && !job.is_constant(name)
            && meaning(name, value).is_some_and(|new| Some(new) != usual_meaning)
    };
    let changed = given.iter().filter(is_changed);
    changed.map(|(name, _)| name.as_str()).collect()
}

fn is_wanted_name(name: &str) -> bool {
    let upper_name = name.to_uppercase();
    let is_valid = assignment(&format!("{name}=")).is_some_and(|(_, rest)| rest.is_empty());
    let is_toolchain_version = mentions(name, TOOLCHAIN_WORDS) && mentions(name, VERSION_WORDS);
    let is_dropped = is_listed(DROPPED_NAMES, &upper_name)
        || DROPPED_STARTS
            .split(' ')
            .any(|start| upper_name.starts_with(start))
        || mentions(name, DROPPED_WORDS)
        || is_toolchain_version;
    is_listed(KEPT_NAMES, name) || (is_valid && !is_dropped)
}

fn wanted_value(name: &str, value: &str, services: &[&str]) -> Option<String> {
    let is_outside_repository = value.starts_with(['/', '~']);
    let is_host = |service: &&str| {
        value.contains(&format!("@{service}"))
            || value.contains(&format!("//{service}"))
            || value == *service
    };
    // Many tests are skipped unless a variable gives them the address of their service.
    let names_service = !services.is_empty()
        && (value.contains("localhost")
            || value.contains("127.0.0.1")
            || services.iter().any(is_host));
    if value.is_empty() || !is_known(value) || is_outside_repository || names_service {
        return None;
    }
    match name {
        "RUSTFLAGS" => rust_flags(value),
        // Package managers would then leave out the dependencies of the tests.
        "NODE_ENV" if value == "production" => None,
        // Go turns this on by itself wherever it can.
        "CGO_ENABLED" if value == "1" => None,
        "PYTHONPATH" => {
            let is_inside = |part: &&str| {
                part.starts_with(REPOSITORY) || !(part.is_empty() || part.starts_with('/'))
            };
            Some(
                value
                    .split(':')
                    .filter(is_inside)
                    .collect::<Vec<_>>()
                    .join(":"),
            )
        }
        _ => Some(value.to_owned()),
    }
}

/// Keeps the flags that choose code. The variable replaces the runner's flag for warnings, so that
/// is repeated.
fn rust_flags(value: &str) -> Option<String> {
    let value = value.replace("--cfg ", "--cfg=");
    let flags: Vec<&str> = value
        .split_whitespace()
        .filter(|flag| flag.starts_with("--cfg="))
        .collect();
    (!flags.is_empty()).then(|| format!("{} --cap-lints=warn", flags.join(" ")))
}
