//! Finds the command inside those that only start another, such as `xvfb-run` and `bundle exec`.

use crate::call::Call;
use crate::names::is_listed;
use crate::shell::assignment;

/// Each wrapper has its words, and those of its options that take a value.
const WRAPPERS: &[(&str, &str)] = &[
    ("env", "-u"),
    ("cross-env", ""),
    ("time", ""),
    ("exec", ""),
    ("command", ""),
    ("xargs", "-n -I -P -L"),
    ("nice", "-n"),
    ("timeout", "-k -s"),
    ("xvfb-run", "-s -n -e --server-args"),
    ("bundle exec", ""),
    ("appraisal", ""),
    ("poetry run", ""),
    ("pipenv run", ""),
    ("pdm run", ""),
    ("rye run", ""),
    ("pipx run", "--spec --python"),
    ("uvx", "--with --from --python -p"),
    ("uv tool run", "--with --from --python -p"),
    ("npx", "-p --package"),
    ("pnpx", ""),
    ("npm exec", "--package"),
    ("pnpm exec", ""),
    ("yarn exec", ""),
    ("c8", COVERAGE_OPTIONS),
    ("nyc", COVERAGE_OPTIONS),
];
const COVERAGE_OPTIONS: &str = "\
    -r --reporter -x --exclude -n --include -o --lines --branches --functions --statements \
    --require -e --extension --report-dir --reports-dir";
const COVERAGE_RUN_OPTIONS: &str =
    "--source --rcfile --omit --include --context --data-file --concurrency";
/// `python -m` starts these as if they were programs.
const PYTHON_PROGRAMS: &str =
    "pip pytest coverage tox nox uv poetry pipx pipenv hatch pdm flit nose2 virtualenv";

/// Returns the innermost command, with the usual name for Python and pip.
pub fn unwrap(call: &Call) -> Call {
    let mut call = call.clone();
    while let Some(inner) = inner_call(&call) {
        call = inner;
    }
    call
}

fn inner_call(call: &Call) -> Option<Call> {
    let program = call.program();
    let arguments = call.arguments();
    let renamed = |name: &str, arguments: &[&str]| call.with_words(&[&[name], arguments].concat());

    let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if is_listed("python pip coverage", unversioned) && call.words[0] != unversioned {
        return Some(renamed(unversioned, &arguments));
    }
    if program == "python" {
        // `-m` may end a group of options, as in `-Im`.
        if let [group, rest @ ..] = arguments.as_slice()
            && group.len() == 3
            && group.starts_with('-')
            && group.ends_with('m')
        {
            return Some(renamed("python", &[&["-m"], rest].concat()));
        }
        let rest = skip_python_options(&arguments, "-W -X");
        if let ["-m", module, rest @ ..] = rest
            && is_listed(PYTHON_PROGRAMS, module)
        {
            return Some(renamed(module, rest));
        }
        return (rest.len() < arguments.len() && !rest.is_empty()).then(|| renamed("python", rest));
    }
    if let ("coverage", ["run", rest @ ..]) = (program, arguments.as_slice()) {
        return Some(renamed(
            "python",
            skip_python_options(rest, COVERAGE_RUN_OPTIONS),
        ));
    }
    if is_listed("c8 nyc", program)
        && arguments
            .iter()
            .any(|word| is_listed("report check-coverage merge", word))
    {
        return None;
    }

    let words = [&[program], arguments.as_slice()].concat();
    let mut rest = WRAPPERS.iter().find_map(|(wrapper, valued_options)| {
        let wrapper: Vec<&str> = wrapper.split(' ').collect();
        Some(skip_options(
            words.strip_prefix(wrapper.as_slice())?,
            valued_options,
        ))
    })?;
    if program == "timeout" {
        rest = rest.get(1..)?;
    }
    let assignments: Vec<_> = rest.iter().map_while(|word| assignment(word)).collect();
    let mut inner = call.with_words(&rest[assignments.len()..]);
    for (name, value) in assignments {
        inner.variables.insert(name.to_owned(), value.to_owned());
    }
    Some(inner)
}

/// Returns the words from the first one that is neither an option nor an option's value.
pub fn skip_options<'a>(mut words: &'a [&'a str], valued_options: &str) -> &'a [&'a str] {
    while let Some(option) = words.first().filter(|word| word.starts_with('-')) {
        let length = 1 + usize::from(is_listed(valued_options, option));
        words = words.get(length..).unwrap_or_default();
    }
    words
}

/// Python's options end at `-m` or `-c`.
fn skip_python_options<'a>(words: &'a [&'a str], valued_options: &str) -> &'a [&'a str] {
    let rest = skip_options(words, valued_options);
    let option_count = words.len() - rest.len();
    let start = words[..option_count]
        .iter()
        .position(|word| is_listed("-m -c", word));
    &words[start.unwrap_or(option_count)..]
}
