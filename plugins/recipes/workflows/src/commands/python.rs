//! The commands of a Python project.

use patchproof_sdk::{path, repo};

use super::effect::{Effect, Item, Reason, TestRun, items, only};
use super::interpreter::Interpreter;
use super::python_manifest::{Manifest, is_package, pipfile_requirements};
use super::scripts::{run_file, unreadable};
use super::wrappers::skip_options;
use super::{pip, tox};
use crate::call::{Call, exists};
use crate::names::{is_checking_tool, is_for_tests, is_listed, mentions};
use crate::target::Target;

const UV_VALUED_OPTIONS: &str = "\
    --extra --group --only-group --no-group --no-extra --with --with-requirements --with-editable \
    -p --python --package --directory --project --resolution --env-file --prerelease -P \
    --upgrade-package --color";
/// Django's test runner makes its own database, so of the other commands only these matter.
const DJANGO_GENERATORS: &str = "compilemessages collectstatic compilejsi18n";

pub fn interpret(interpreter: &Interpreter, call: &Call) -> Option<Vec<Item>> {
    let target = interpreter.target;
    let arguments = call.arguments();
    let operands = skip_options(&arguments, UV_VALUED_OPTIONS);
    let effect = match (call.program(), operands) {
        ("pytest" | "py.test", _) => Effect::Tests(TestRun::of("pytest", &arguments)),
        ("nosetests" | "nose2" | "trial" | "stestr" | "green", _) => {
            Effect::Tests(TestRun::of("unittest", &[""; 0]))
        }
        ("tox", _) => return Some(tox::interpret(interpreter, call)),
        ("nox", _) if !runs_test_session(call) => Effect::Needless,
        ("uv", ["python", "install" | "pin", version]) => {
            Effect::Version("python", version.to_string())
        }
        ("nox", _) | ("hatch", ["test", ..]) => {
            let effects = version(call)
                .into_iter()
                .chain([Effect::Tests(TestRun::default())]);
            return Some(items(call, effects.collect()));
        }
        ("hatch", ["run", task @ ..]) => return Some(unreadable(call, &task.join(" "))),
        ("pip", ["install", words @ ..]) | ("uv", ["pip", "install", words @ ..]) => {
            return Some(items(call, pip::install(target, call, words)));
        }
        ("uv", ["pip", "sync", file, ..]) => {
            return Some(items(call, pip::install(target, call, &["-r", file])));
        }
        ("uv", ["run", words @ ..]) => return Some(uv_run(interpreter, call, words)),
        ("uv" | "pdm", ["sync", ..]) | ("poetry" | "pdm" | "flit", ["install" | "sync", ..]) => {
            return Some(items(call, synchronise(target, call)));
        }
        ("pipenv", ["install" | "sync", ..]) => {
            let requirements = pipfile_requirements(call.folder.as_ref()?);
            let words: Vec<&str> = requirements.iter().map(String::as_str).collect();
            return Some(items(call, pip::install(target, call, &words)));
        }
        ("uv" | "poetry" | "pdm", ["add", ..]) => Effect::Omitted(Reason::ChangesManifest),
        ("pip", ["uninstall", ..]) | ("uv", ["pip", "uninstall", ..]) => {
            Effect::Omitted(Reason::OtherSetUp)
        }
        ("pip" | "uv" | "pipx" | "poetry" | "pdm" | "pipenv" | "hatch" | "flit" | "rye", _) => {
            Effect::Needless
        }
        ("maturin" | "virtualenv", _) => Effect::Needless,
        ("playwright", _) => Effect::Omitted(Reason::Browser),
        ("pybabel", ["compile", ..]) => Effect::Script(call.line()),
        ("django-admin", _) => django(call, &arguments),
        ("manage.py", _) => django(
            &call.with_words(&[&["python".into()], &call.words[..]].concat()),
            &arguments,
        ),
        ("python", _) => return Some(python(call, &arguments)),
        _ => return None,
    };
    Some(only(call, effect))
}

fn runs_test_session(nox: &Call) -> bool {
    let sessions = nox.values_of(&["-s", "-e", "--session", "--sessions"]);
    sessions.is_empty() || sessions.into_iter().any(is_for_tests)
}

fn python(call: &Call, arguments: &[&str]) -> Vec<Item> {
    let effect = match arguments {
        ["-m", "unittest", words @ ..] => Effect::Tests(TestRun::of("unittest", words)),
        ["-m", "django", words @ ..] => django(call, words),
        ["-m", "doctest", ..] => Effect::Tests(TestRun {
            line: Some(call.line()),
            ..TestRun::default()
        }),
        ["-m", module, ..] => return run_module(call, module),
        ["-c", code, ..] if mentions(code, "download fetch") => Effect::Omitted(Reason::Download),
        [] | ["-c" | "-", ..] => return Vec::new(),
        [file, words @ ..] => match path::split(file).1 {
            "manage.py" => django(call, words),
            "setup.py" if words.contains(&"test") => {
                Effect::Tests(TestRun::of("unittest", &[""; 0]))
            }
            "setup.py" if !words.contains(&"compile_catalog") => Effect::Needless,
            _ if file.starts_with('-') => return Vec::new(),
            _ => return run_file(call, file),
        },
    };
    only(call, effect)
}

fn run_module(call: &Call, module: &str) -> Vec<Item> {
    if is_checking_tool(module) || is_listed("venv ensurepip build site compileall", module) {
        return only(call, Effect::Needless);
    }
    let stem = module.replace('.', "/");
    let files = [".py", "/__main__.py"]
        .map(|ending| [format!("{stem}{ending}"), format!("src/{stem}{ending}")]);
    let is_tracked = |file: &&String| call.resolve(file).is_some_and(|file| exists(&file));
    match files.as_flattened().iter().find(is_tracked) {
        // A package's main module is the product itself, which the job only tries.
        Some(file) if file.ends_with("__main__.py") && !module.contains('.') => {
            unreadable(call, module)
        }
        Some(file) => run_file(call, file),
        None if module == "playwright" => only(call, Effect::Omitted(Reason::Browser)),
        None => unreadable(call, module),
    }
}

fn django(call: &Call, words: &[&str]) -> Effect {
    match words {
        ["test", words @ ..] => Effect::Tests(TestRun::of("django", words)),
        [command, ..] if is_listed(DJANGO_GENERATORS, command) => Effect::Script(call.line()),
        _ => Effect::Needless,
    }
}

/// `uv run` installs the project, and then runs a command.
fn uv_run(interpreter: &Interpreter, call: &Call, words: &[&str]) -> Vec<Item> {
    let command = skip_options(words, UV_VALUED_OPTIONS);
    let options = &words[..words.len() - command.len()];
    let mut uv = call.with_words(&[&["uv", "sync"], options].concat());
    if let Some(folder) = uv.values_of(&["--directory"]).pop() {
        uv.folder = uv.resolve(folder);
    }

    let start: &[&str] = match command.first() {
        _ if options.contains(&"-m") => &["python", "-m"],
        Some(file) if file.ends_with(".py") => &["python"],
        _ => &[],
    };
    let inner = interpreter.call(&uv.with_words(&[start, command].concat()));
    if !inner
        .iter()
        .any(|item| matches!(item.effect, Effect::Tests(_) | Effect::Script(_)))
    {
        return inner;
    }

    let mut additions = uv.values_of(&["--with", "--with-editable"]);
    additions.extend(
        uv.values_of(&["--with-requirements"])
            .into_iter()
            .flat_map(|file| ["-r", file]),
    );
    let mut effects = pip::install(interpreter.target, &uv, &additions);
    if !uv.has("--no-sync") && !uv.has("--no-project") {
        effects.extend(synchronise(interpreter.target, &uv));
    }
    items(&uv, effects).into_iter().chain(inner).collect()
}

/// Translates a command such as `uv sync` or `poetry install` into one for pip.
fn synchronise(target: &Target, call: &Call) -> Vec<Effect> {
    version(call)
        .into_iter()
        .chain(install_groups(target, call))
        .collect()
}

/// Returns the version of Python that uv or nox is told to use.
fn version(call: &Call) -> Option<Effect> {
    let from_option = call.values_of(&["--python", "-p"]).pop();
    let version = from_option.or(call.variables.get("UV_PYTHON").map(String::as_str))?;
    Some(Effect::Version("python", version.to_owned()))
}

fn install_groups(target: &Target, call: &Call) -> Vec<Effect> {
    let folder = call.folder.as_deref().unwrap_or_default();
    // The runner installs everything that a lock file has.
    if folder != target.root
        || path::upwards(folder).any(|folder| repo::has(folder, "{uv,poetry}.lock"))
    {
        return vec![Effect::Needless];
    }
    let manifest = Manifest::read(folder);
    let names = |options: &[&str]| -> Vec<String> {
        let lists = call.values_of(options).into_iter();
        lists
            .flat_map(|list| list.split([',', ' ']))
            .map(String::from)
            .collect()
    };

    let mut extras = names(&["--extra", "--extras", "-E", "-G"]);
    let mut groups = names(&["--group", "--only-group", "--with", "--only", "-G"]);
    let is_everything = call.has("-G:all") || groups.contains(&":all".into());
    if is_everything || call.has("--all-extras") || call.program() == "flit" {
        extras = manifest.extras();
    }
    extras.retain(|extra| manifest.extras().contains(extra) || repo::has(folder, "setup.py"));
    if is_everything || call.has("--all-groups") {
        groups = manifest.groups();
    } else if call.program() == "poetry" {
        groups.extend(manifest.default_poetry_groups());
    } else if !call.has("--no-dev") && !call.has("--no-default-groups") {
        groups.push("dev".into());
    }
    groups.sort();
    groups.dedup();

    let project = format!(".[{}]", extras.join(","));
    let mut words: Vec<&str> = groups.iter().flat_map(|group| ["--group", group]).collect();
    words.extend(is_package(folder).then_some(project.as_str()));
    pip::install(target, call, &words)
}
