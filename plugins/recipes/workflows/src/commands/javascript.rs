//! The commands of a JavaScript project.

use std::collections::BTreeMap;

use patchproof_sdk::npm::Package;
use patchproof_sdk::{path, repo};

use super::effect::{Effect, Item, Reason, TestRun, only};
use super::interpreter::{Dispatch, Interpreter};
use super::scripts::{calls_in, run_file, summarise, unreadable};
use super::wrappers::skip_options;
use crate::call::{Call, is_known, is_within, way};
use crate::names::{is_checking_tool, is_for_checks, is_for_tests, is_listed, mentions};
use crate::target::Target;

const FRAMEWORKS: [&str; 6] = ["jest", "vitest", "mocha", "ava", "tap", "tape"];
const BROWSER_PROGRAMS: &str =
    "playwright cypress karma wdio wtr web-test-runner testcafe nightwatch airtap";
const BUILD_PROGRAMS: &str =
    "tsc tsup rollup babel esbuild webpack vite prisma patch-package graphql-codegen";
const INSTALLERS: &str = "npm yarn pnpm corepack";
const FOLDER_OPTIONS: &[&str] = &["--prefix", "--cwd", "-C", "--dir"];
const VALUED_OPTIONS: &str = "\
    --prefix --cwd -C --dir --filter -F --workspace --loglevel --registry --network-timeout --omit \
    --include --cache --cache-folder";
/// The runners look for their framework in these scripts first, in this order.
const USUAL_SCRIPTS: &str = "test test:unit test-unit unit-test unit test:node";

pub fn interpret(interpreter: &Interpreter, call: &Call) -> Option<Vec<Item>> {
    let program = call
        .program()
        .trim_start_matches('_')
        .trim_end_matches(".js");
    let arguments = call.arguments();
    let operands = call.operands();
    if let Some(framework) = FRAMEWORKS.into_iter().find(|name| *name == program) {
        return Some(tests(call, framework, &arguments));
    }
    let effect = match (program, operands.as_slice()) {
        ("npm" | "yarn" | "pnpm", _) => return Some(package_manager(interpreter, call)),
        ("run-s" | "run-p" | "npm-run-all", patterns) => {
            let package = nearest_package(call);
            let names = patterns
                .iter()
                .flat_map(|pattern| scripts_matching(&package, pattern));
            return Some(run_scripts(interpreter, call, names));
        }
        ("concurrently", lines) => {
            let lines = lines.iter().filter(|line| line.contains([' ', ':']));
            let script: Vec<String> = lines
                .map(|line| line.replacen("npm:", "npm run ", 1))
                .collect();
            return Some(interpreter.calls(&calls_in(&script.join("\n"), call)));
        }
        ("node" | "tsx" | "ts-node", _) if call.has("--test") => {
            return Some(tests(call, "node-test", &arguments));
        }
        ("node" | "tsx" | "ts-node", _) => return Some(node(interpreter, call)),
        ("react-scripts" | "craco", ["test", ..]) => {
            return Some(tests(call, "jest", &arguments[1..]));
        }
        ("turbo" | "nx" | "lerna", _) if operands.contains(&"test") => {
            Effect::Tests(TestRun::default())
        }
        ("bun" | "deno", _) => Effect::Omitted(Reason::OtherToolchain),
        ("corepack" | "husky" | "rimraf", _) => return Some(Vec::new()),
        (_, ["install" | "install-deps" | "verify", ..])
            if is_listed(BROWSER_PROGRAMS, program) =>
        {
            Effect::Omitted(Reason::Browser)
        }
        _ if is_listed(BROWSER_PROGRAMS, program) => Effect::Tests(TestRun {
            obstacle: Some(Reason::Browser),
            ..TestRun::default()
        }),
        ("tsc", _) if call.has("--noEmit") => Effect::Check,
        _ if is_listed(BUILD_PROGRAMS, program) => Effect::Script(call.line()),
        _ => return None,
    };
    Some(only(call, effect))
}

/// Returns the test runs that the project's runner makes or reports by itself.
pub fn usual_tests(target: &Target, dispatch: Dispatch) -> Vec<TestRun> {
    let start = Call {
        folder: Some(target.root.clone()),
        ..Call::default()
    };
    let package = nearest_package(&start);
    let other_names = package
        .script_names()
        .filter(|name| name.contains("test") && !mentions(name, "e2e watch browser lint"));

    let mut runs: Vec<TestRun> = Vec::new();
    for name in USUAL_SCRIPTS.split(' ').chain(other_names) {
        let interpreter = Interpreter::new(target, dispatch);
        let items = interpreter.call(&start.with_words(&["npm", "run", name]));
        let script_runs: Vec<TestRun> = items
            .into_iter()
            .filter_map(|item| match item.effect {
                Effect::Tests(run) => Some(run),
                _ => None,
            })
            .collect();
        let has_framework =
            |runs: &[TestRun]| runs.iter().any(|run| run.runner == Some(&target.runner));
        if name == "test" || (!has_framework(&runs) && has_framework(&script_runs)) {
            runs.extend(script_runs);
        }
    }
    runs
}

fn tests(call: &Call, framework: &'static str, words: &[&str]) -> Vec<Item> {
    let run = TestRun {
        line: Some(call.line()),
        ..TestRun::of(framework, words)
    };
    only(call, Effect::Tests(run))
}

fn node(interpreter: &Interpreter, call: &Call) -> Vec<Item> {
    let arguments = call.arguments();
    let command = skip_options(
        &arguments,
        "-r --require --import --loader -e -p --eval --print",
    );
    match command.first() {
        None => Vec::new(),
        Some(name) if call.has("--run") => {
            interpreter.call(&call.with_words(&["npm", "run", name]))
        }
        Some(file) if file.contains("node_modules/") => interpreter.call(&call.with_words(command)),
        Some(file) if call.read(file).is_some() => run_file(call, file),
        Some(file) => unreadable(call, file),
    }
}

fn package_manager(interpreter: &Interpreter, outer_call: &Call) -> Vec<Item> {
    let mut call = outer_call.clone();
    if let Some(folder) = outer_call.values_of(FOLDER_OPTIONS).pop() {
        call.folder = outer_call.resolve(folder);
    }
    let arguments = outer_call.arguments();
    let command = skip_options(&arguments, VALUED_OPTIONS);
    let mut options = arguments.iter().take_while(|word| **word != "--");
    let is_for_members = options.any(|word| {
        let option = word.split('=').next().unwrap_or_default();
        is_listed(
            "-r --recursive --filter -F --workspace --workspaces -ws workspace workspaces",
            option,
        ) || (option == "-w" && call.program() == "npm")
    });

    match command {
        [] if call.program() == "yarn" && !call.has("-v") => {
            install(interpreter.target, &call, &[])
        }
        ["ci" | "i" | "install" | "add" | "clean-install", words @ ..]
        | ["global", "add", words @ ..] => install(interpreter.target, &call, words),
        [
            "link" | "pack" | "update" | "up" | "upgrade" | "uninstall" | "remove",
            ..,
        ] => only(&call, Effect::Needless),
        [] => Vec::new(),
        _ if is_for_members => run_in_members(outer_call, &command.join(" ")),
        ["t" | "it" | "cit" | "install-test", words @ ..] => {
            run_script(interpreter, &call, "test", words)
        }
        ["run" | "run-script", words @ ..] => match skip_options(words, VALUED_OPTIONS) {
            [name, words @ ..] => run_script(interpreter, &call, name, words),
            [] => Vec::new(),
        },
        [name, ..] if call.program() == "npm" && *name != "test" => Vec::new(),
        [name, words @ ..] => run_script(interpreter, &call, name, words),
    }
}

fn run_in_members(call: &Call, task: &str) -> Vec<Item> {
    if mentions(task, "build compile generate") && !is_for_checks(task) && is_available(call) {
        return only(call, Effect::Script(call.line()));
    }
    unreadable(call, task)
}

/// Tells whether the runner has installed the package manager that `call` starts.
fn is_available(call: &Call) -> bool {
    let lock_file = match call.program() {
        "yarn" => "yarn.lock",
        "pnpm" => "pnpm-lock.yaml",
        _ => return true,
    };
    let mut folders = path::upwards(call.folder.as_deref().unwrap_or_default());
    folders.any(|folder| repo::has(folder, lock_file) && !repo::has(folder, "package-lock.json"))
}

fn run_scripts<'a>(
    interpreter: &Interpreter,
    call: &Call,
    names: impl IntoIterator<Item = &'a str>,
) -> Vec<Item> {
    let run = |name| call.with_words(&["npm", "run", name]);
    interpreter.calls(&Vec::from_iter(names.into_iter().map(run)))
}

fn run_script(interpreter: &Interpreter, call: &Call, name: &str, words: &[&str]) -> Vec<Item> {
    let package = nearest_package(call);
    let Some(script) = package.script(name) else {
        if call.program() == "pnpm" && name.starts_with('/') {
            return run_scripts(interpreter, call, package.scripts_selected_by(name));
        }
        // Yarn and pnpm also start the programs of dependencies.
        if call.program() != "npm" && (package.depends_on(name) || is_known_program(name)) {
            return interpreter.call(&call.with_words(&[&[name], words].concat()));
        }
        return Vec::new();
    };
    let passed_words: Vec<&str> = match call.program() {
        "npm" => words
            .iter()
            .copied()
            .skip_while(|word| *word != "--")
            .skip(1)
            .collect(),
        _ => words.iter().copied().filter(|word| *word != "--").collect(),
    };
    let manager = if is_available(call) {
        call.program()
    } else {
        "npm"
    };
    let separator = (manager == "npm" && !passed_words.is_empty()).then_some("--");
    let call =
        call.with_words(&[&[manager, "run", name], separator.as_slice(), &passed_words].concat());

    let hook = package.script(&format!("pre{name}")).unwrap_or_default();
    let whole_script = format!("{hook}\n{script} {}", call.with_words(&passed_words).line());
    let inner = interpreter.calls(&calls_in(&whole_script, &call));
    let is_test_run = |item: &Item| matches!(item.effect, Effect::Tests(_));

    let mut items = summarise(&call, name, inner);
    if is_for_tests(name) && items.iter().any(is_test_run) {
        // The runner follows a test script by itself, with its earlier steps and its variables.
        items.retain(is_test_run);
    }
    attribute_to_script(&mut items, &call, name);
    items
}

/// Notes in each test run among `items` that `call` starts it, through the script `name`.
fn attribute_to_script(items: &mut [Item], call: &Call, name: &str) {
    let is_test_run = |item: &&Item| matches!(item.effect, Effect::Tests(_));
    let is_only_run = items.iter().filter(is_test_run).count() == 1;
    let mut step_counts: BTreeMap<&str, usize> = BTreeMap::new();
    for item in items {
        let Effect::Tests(run) = &mut item.effect else {
            continue;
        };
        for (variable, value) in std::mem::take(&mut item.call.variables) {
            if call.variables.get(&variable) != Some(&value) {
                run.variables.entry(variable).or_insert(value);
            }
        }
        if (is_only_run && is_for_tests(name)) || run.script.is_none() {
            let mut line = call.line();
            // Without this comment, the framework's runner takes the script's first such step.
            if let Some(framework) = run.runner.filter(|_| !is_only_run) {
                let position = step_counts.entry(framework).or_default();
                *position += 1;
                line += &format!(" # {framework} step {position}");
            }
            run.script = Some(name.to_owned());
            run.line = Some(line);
            item.call = call.clone();
        }
        item.call.variables.clone_from(&call.variables);
        if mentions(name, "browser browsers chrome firefox") {
            run.obstacle = Some(Reason::Browser);
        }
    }
}

fn install(target: &Target, call: &Call, words: &[&str]) -> Vec<Item> {
    let option_values = call.values_of(&VALUED_OPTIONS.split(' ').collect::<Vec<_>>());
    let is_global = call.has("-g") || call.has("--global") || call.has("global");
    let mut packages = words.to_vec();
    packages.retain(|word| {
        let name = word.split('@').next().unwrap_or_default();
        let is_needless =
            is_listed(INSTALLERS, name) || (is_checking_tool(name) && (is_global || name == *word));
        !word.starts_with('-') && !option_values.contains(word) && !is_needless
    });

    let folder = call.folder.as_deref().unwrap_or_default();
    let is_copy = |word: &&str| {
        word.starts_with(['.', '/']) || word.starts_with("file:") || word.ends_with(".tgz")
    };
    let is_address =
        |word: &&str| word.contains("://") || (word.contains('/') && !word.contains('@'));
    let mut workspace_folders = path::upwards(&target.root);
    let uses_npm = !workspace_folders.any(|folder| repo::has(folder, "{yarn.lock,pnpm-lock.yaml}"));

    let effect = if packages.iter().any(is_copy) {
        Effect::Omitted(Reason::Copy)
    } else if packages.iter().any(is_address) || !call.values_of(&["--registry"]).is_empty() {
        Effect::Omitted(Reason::Download)
    } else if !packages.iter().all(|word| is_known(word)) {
        Effect::Omitted(Reason::UnknownValue)
    } else if !packages.is_empty() && is_within(folder, &target.root) {
        match uses_npm {
            true => Effect::NpmInstall(packages.into_iter().map(String::from).collect()),
            false => Effect::Omitted(Reason::ChangesManifest),
        }
    } else if !is_global && uses_npm && is_separate_package(target, folder) {
        Effect::Install("npm install --no-save --no-audit --no-fund".into())
    } else {
        Effect::Needless
    };
    only(call, effect)
}

/// Tells whether `folder` has a package inside the project that the runner does not install.
fn is_separate_package(target: &Target, folder: &str) -> bool {
    let is_in_workspace = Package::read(&target.root).has_workspaces();
    !way(&target.root, folder).starts_with('.')
        && repo::has(folder, "package.json")
        && !is_in_workspace
}

fn is_known_program(name: &str) -> bool {
    FRAMEWORKS.contains(&name)
        || is_listed(BROWSER_PROGRAMS, name)
        || is_listed(BUILD_PROGRAMS, name)
        || name == "node"
}

/// Reads the nearest `package.json`, as the package managers do.
fn nearest_package(call: &Call) -> Package {
    let mut folders = call.folder.iter().flat_map(|folder| path::upwards(folder));
    match folders.find(|folder| repo::has(folder, "package.json")) {
        Some(folder) => Package::read(folder),
        None => Package::parse(""),
    }
}

/// A pattern is a name, or the start of names with a star after it.
fn scripts_matching<'a>(package: &'a Package, pattern: &str) -> Vec<&'a str> {
    let matches = |name: &&str| match pattern.split_once('*') {
        Some((start, _)) => name.starts_with(start),
        None => *name == pattern,
    };
    package.script_names().filter(matches).collect()
}
