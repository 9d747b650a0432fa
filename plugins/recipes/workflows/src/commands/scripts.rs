//! Looks inside the project's own scripts, to see whether they run tests or may run in set-up.

use patchproof_sdk::path;

use super::effect::{Effect, Item, Reason, TestRun, only};
use super::interpreter::Interpreter;
use crate::call::{Call, is_known};
use crate::names::{is_for_checks, is_for_tests, is_listed, mentions};
use crate::shell::{Shell, absolute};

/// A script in another language than the shell's shows with these what it needs.
const SIGNS: &[(&str, Reason)] = &[
    ("sudo ", Reason::Root),
    ("docker ", Reason::Docker),
    ("curl ", Reason::Download),
    ("wget ", Reason::Download),
    ("git clone", Reason::Download),
    ("urlopen", Reason::Download),
    ("urlretrieve", Reason::Download),
    ("requests.get", Reason::Download),
    ("httpx.get", Reason::Download),
    ("https.get", Reason::Download),
    ("http.Get", Reason::Download),
    ("await fetch(", Reason::Download),
    ("open-uri", Reason::Download),
    ("pip install", Reason::OtherInstaller),
    ("\"pip\"", Reason::OtherInstaller),
    ("'pip'", Reason::OtherInstaller),
];
const TASK_RUNNERS: &str = "just task mage mise invoke inv poe gulp grunt";

/// Interprets a call that no language claims and that is not to `make`.
pub fn interpret(interpreter: &Interpreter, call: &Call) -> Vec<Item> {
    let operands = call.operands();
    match (call.program(), operands.as_slice()) {
        ("sh" | "bash", [line, ..]) if call.has("-c") || call.has("-ec") => {
            interpreter.calls(&calls_in(line, call))
        }
        ("eval", _) => interpreter.calls(&calls_in(&call.arguments().join(" "), call)),
        ("sh" | "bash" | "source" | ".", []) => Vec::new(),
        ("source" | ".", [file, ..]) if file.ends_with("activate") => Vec::new(),
        ("source" | ".", [file, ..]) => match call.read(file) {
            Some(text) => interpreter.calls(&calls_in(&text, call)),
            None => only(call, Effect::Omitted(Reason::UnknownProgram)),
        },
        ("sh" | "bash" | "perl", [file, ..]) => script_file(interpreter, call, file),
        (program, _) if is_listed(TASK_RUNNERS, program) => unreadable(call, &operands.join(" ")),
        _ if call.words[0].contains('/') => script_file(interpreter, call, &call.words[0]),
        _ => only(call, Effect::Omitted(Reason::UnknownProgram)),
    }
}

/// Lists the calls of a script that `parent` starts.
pub fn calls_in(script: &str, parent: &Call) -> Vec<Call> {
    let mut shell = Shell::new(parent.clone());
    shell.run(script);
    shell.calls
}

/// Interprets a call of which only the name of its task is known.
pub fn unreadable(call: &Call, name: &str) -> Vec<Item> {
    let effect = if is_for_tests(name) {
        Effect::Tests(TestRun::default())
    } else if is_for_checks(name) {
        Effect::Check
    } else {
        Effect::Omitted(Reason::UnknownProgram)
    };
    only(call, effect)
}

fn script_file(interpreter: &Interpreter, call: &Call, file: &str) -> Vec<Item> {
    let Some(text) = call.read(file) else {
        // The job may have built this program, and then tries it.
        return only(call, Effect::Omitted(Reason::UnknownProgram));
    };
    let first_line = text.lines().next().unwrap_or_default();
    if call.program() == "perl"
        || (first_line.starts_with("#!") && !mentions(first_line, "sh bash"))
    {
        return run_file(call, file);
    }

    let arguments = call.words.iter().skip_while(|word| *word != file).skip(1);
    let arguments: Vec<&str> = arguments.map(String::as_str).collect();
    let mut shell = Shell::new(call.clone());
    shell.set("0", &absolute(&call.resolve(file).unwrap_or_default()));
    for name in ["@", "*"] {
        shell.set(name, &arguments.join(" "));
    }
    for index in 0..3 {
        shell.set(
            &(index + 1).to_string(),
            arguments.get(index).unwrap_or(&""),
        );
    }
    shell.run(&text);

    // The job may have made the file executable.
    let mut call_with_shell = call.clone();
    if call.words[0] == file {
        let shell_name = if mentions(first_line, "sh") {
            "sh"
        } else {
            "bash"
        };
        call_with_shell.words.insert(0, shell_name.into());
    }
    let name = format!("{} {}", file_stem(file), arguments.join(" "));
    summarise(&call_with_shell, &name, interpreter.calls(&shell.calls))
}

/// Interprets a call that runs `file`, which is not a shell script.
pub fn run_file(call: &Call, file: &str) -> Vec<Item> {
    let Some(text) = call.read(file) else {
        return only(call, Effect::Omitted(Reason::UnknownProgram));
    };
    let sign = SIGNS.iter().find(|(sign, _)| text.contains(sign));
    let reason = sign.map_or(Reason::UnknownProgram, |(_, reason)| *reason);
    let task = call
        .operands()
        .into_iter()
        .skip_while(|word| *word != file)
        .nth(1);
    let name = format!("{} {}", file_stem(file), task.unwrap_or_default());
    summarise(call, &name, only(call, Effect::Omitted(reason)))
}

fn file_stem(file: &str) -> &str {
    let (_, name) = path::split(file);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Decides what becomes of a call that runs the script `name`, from what that script does.
///
/// It runs as a whole if all of it may. Otherwise its commands count as if they were the job's.
pub fn summarise(call: &Call, name: &str, mut inner: Vec<Item>) -> Vec<Item> {
    let has = |is_wanted: fn(&Effect) -> bool| inner.iter().any(|item| is_wanted(&item.effect));
    let obstacle = inner.iter().find_map(|item| match item.effect {
        Effect::Omitted(Reason::UnknownProgram) => None,
        Effect::Omitted(reason) => Some(reason),
        _ => None,
    });
    // A program whose name is in an unknown variable could be one that must not run.
    let hides_program = |item: &Item| item.call.words.first().is_some_and(|word| !is_known(word));
    let is_harmless = !inner.iter().any(hides_program)
        && !has(|effect| {
            !matches!(
                effect,
                Effect::Script(_)
                    | Effect::MakesFile
                    | Effect::Incidental
                    | Effect::Check
                    | Effect::Omitted(_)
            )
        });
    // Only a JavaScript project has its checking tools among the dependencies that the runner installs.
    let has_its_tools =
        is_listed("npm yarn pnpm", call.program()) || !has(|effect| *effect == Effect::Check);
    let can_run_whole = is_harmless && has_its_tools;
    let has_work = has(|effect| *effect != Effect::Check);

    if has(|effect| matches!(effect, Effect::Tests(_))) {
        // The small commands around the tests mostly serve their reports.
        inner.retain(|item| {
            !matches!(
                item.effect,
                Effect::MakesFile | Effect::Omitted(Reason::UnknownProgram)
            )
        });
        if let Some(reason @ (Reason::Docker | Reason::Service | Reason::Browser)) = obstacle {
            for item in &mut inner {
                if let Effect::Tests(run) = &mut item.effect {
                    run.obstacle.get_or_insert(reason);
                }
            }
        }
        return inner;
    }
    if is_for_checks(name) {
        let is_only_check = is_harmless && obstacle.is_none();
        return only(
            call,
            if is_only_check {
                Effect::Check
            } else {
                Effect::Needless
            },
        );
    }
    if is_for_tests(name) && has_work && obstacle != Some(Reason::OtherToolchain) {
        let is_runnable = can_run_whole && call.words.iter().all(|word| is_known(word));
        let run = TestRun {
            line: is_runnable.then(|| call.line()),
            obstacle,
            ..TestRun::default()
        };
        return only(call, Effect::Tests(run));
    }
    match obstacle {
        Some(reason) => only(call, Effect::Omitted(reason)),
        None if can_run_whole && has_work => only(call, Effect::Script(call.line())),
        None => {
            // One omission stands for all the commands that we do not know.
            let count = inner.len();
            inner.retain(|item| !matches!(item.effect, Effect::Omitted(_)));
            if inner.len() < count {
                inner.retain(|item| item.effect != Effect::MakesFile);
                inner.extend(only(call, Effect::Omitted(Reason::UnknownProgram)));
            }
            inner
        }
    }
}
