//! Finds the options that a recipe does not pass on, although they may turn on more tests.

use crate::call::is_known;
use crate::names::{is_checking_tool, is_listed, mentions};
use crate::recipe::options::options_of;

const CARGO_SWITCHES: &str = "--ignored --include-ignored --run-ignored";
/// An option of pytest or of its plugins with one of these words changes only how the tests run,
/// how they are reported, or which of the usual ones run.
const PYTEST_WORDS: &str = "\
    alluredir assert basetemp benchmark cache capture clear codspeed color confcutdir count cov \
    coverage create ctrf debug disable dist doctest duration durations emoji exitfirst fail failed \
    faulthandler ff forked group header highlight html hypothesis instafail json junit junitxml lf \
    log maxfail maxprocesses md memray nf no nunit numprocesses order output pdb profile pyargs \
    pythonwarnings quiet random randomly record report reruns restart retries reuse rootdir \
    runxfail seed shard shards show showlocals skip splits splitting strict sugar summary tb \
    testdox threads timeout trace traceback verbose verbosity version warnings workers xdist";
/// These settings of pytest decide which tests it finds.
const PYTEST_SETTINGS: &str =
    "addopts testpaths norecursedirs python_files python_classes python_functions";
/// Any other flag of `go test` is one that the tests define.
const GO_FLAGS: &str = "\
    a args asan asmflags benchmem benchtime blockprofile buildmode buildvcs count cover covermode \
    coverpkg coverprofile cpu cpuprofile exec failfast fullpath gocoverdir json list memprofile \
    mod modfile msan mutexprofile o outputdir p parallel race shuffle timeout trace trimpath v \
    vet work x";

pub fn may_turn_on_tests(runner: &str, words: &[&str]) -> bool {
    let mut names = option_names(runner, words).into_iter();
    match runner {
        "cargo-test" => names.any(|name| is_listed(CARGO_SWITCHES, name)),
        "go-test" => names.any(is_flag_of_go_tests),
        "pytest" => names.any(is_unknown_to_pytest) || overrides_pytest_settings(words),
        _ => false,
    }
}

/// Returns the names of the options that are in none of the runner's lists.
fn option_names<'a>(runner: &str, words: &[&'a str]) -> Vec<&'a str> {
    let options = options_of(runner);
    let mut names = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let mut name = word.split('=').next().unwrap_or_default();
        if runner == "go-test" && name.starts_with("--") {
            name = &name[1..];
        }
        if !options.takes_value(name) {
            names.push(name);
        } else if runner == "go-test" && !word.contains('=') {
            // The value of a flag such as `-ldflags` looks like a flag.
            words.next();
        }
    }
    names.retain(|name| name.starts_with('-') && is_known(name) && !options.has(name));
    names
}

fn is_flag_of_go_tests(flag: &str) -> bool {
    let name = flag.trim_start_matches('-');
    // A name such as `test.v` or `ginkgo.v` belongs to a test framework.
    !name.is_empty() && !name.contains('.') && !is_listed(GO_FLAGS, name)
}

fn is_unknown_to_pytest(option: &str) -> bool {
    option.strip_prefix("--").is_some_and(|name| {
        !name.is_empty()
            && name != "override-ini"
            && !mentions(name, PYTEST_WORDS)
            && !name.split('-').any(is_checking_tool)
    })
}

fn overrides_pytest_settings(words: &[&str]) -> bool {
    words.iter().any(|word| {
        let setting = word
            .trim_start_matches("--override-ini=")
            .trim_start_matches("-o");
        let key = setting.split_once('=').map(|(key, _)| key);
        key.is_some_and(|key| is_listed(PYTEST_SETTINGS, key))
    })
}
