//! Recognises the commands that run other scripts, such as `npm run unit` and `run-s test:*`.

use patchproof_sdk::npm::Package;

use crate::shell::{self, is_among, program_name, unquoted};

const PACKAGE_MANAGERS: &str = "bun npm pnpm yarn";
const LIST_RUNNERS: &str = "concurrently npm-run-all npm-run-all2 run-p run-s";
/// With one of these, a package manager runs the script of another package.
const OTHER_PACKAGE_OPTIONS: &str = "-C -F -r -ws --cwd --dir --filter --prefix --recursive \
    --workspace --workspaces";
const OTHER_PACKAGE_COMMANDS: &str = "recursive workspace workspaces";
const MONOREPO_TOOLS: &str = "lerna nx turbo wsrun";

/// Something that a command runs in turn.
#[derive(Debug, PartialEq)]
pub enum Call {
    /// This is a script of the same package, with the arguments that are passed on to it.
    Script(String, Vec<String>),
    /// This is a shell line, as in `(cd lib && mocha)`.
    Line(String),
}

/// Returns what `command` runs in turn. The list is empty if it is an ordinary program.
pub fn calls(package: &Package, command: &str) -> Vec<Call> {
    let mut words = shell::words(command);
    if let [word] = words[..]
        && let Some(line) = word
            .strip_prefix('(')
            .and_then(|rest| rest.strip_suffix(')'))
    {
        return vec![Call::Line(line.into())];
    }
    if shell::is_block(command) || runs_in_other_packages(&words) {
        return Vec::new();
    }
    let length = words.iter().position(|word| shell::is_operator(word));
    words.truncate(length.unwrap_or(words.len()));

    // A program such as `nyc` or `cross-env` may come first.
    for (index, word) in words.iter().enumerate() {
        let program = program_name(word);
        let arguments = &words[index + 1..];
        let calls = match (program, arguments) {
            _ if is_among(LIST_RUNNERS, program) => listed_calls(package, program, arguments),
            _ if is_among(PACKAGE_MANAGERS, program) => script_call(package, program, arguments),
            ("node", ["--run", ..]) => script_call(package, "yarn", arguments),
            ("sh" | "bash", ["-c", line]) => vec![Call::Line(unquoted(line).into())],
            _ => continue,
        };
        if !calls.is_empty() {
            return calls;
        }
    }
    Vec::new()
}

/// Recognises commands such as `pnpm -r test`, `npm test --workspaces` and `turbo run test`.
pub fn runs_in_other_packages(words: &[&str]) -> bool {
    let words = &words[shell::variables_length(words)..];
    let mut programs = words.iter().take(2).map(|word| program_name(word));
    if programs.any(|program| is_among(MONOREPO_TOOLS, program)) {
        return true;
    }
    let [manager, arguments @ ..] = words else {
        return false;
    };

    // npm reads options up to `--`. The others pass on whatever follows the script's name.
    let is_for_manager = |word: &&&str| match *manager {
        "npm" => **word != "--",
        _ => word.starts_with('-') || **word == "run",
    };
    let is_other_package_option = |word: &&str| {
        let option = word.split('=').next().unwrap_or_default();
        is_among(OTHER_PACKAGE_OPTIONS, option) || (*manager == "npm" && option == "-w")
    };
    let mut options = arguments.iter().take_while(is_for_manager);
    let command = arguments.first().unwrap_or(&"");
    is_among(PACKAGE_MANAGERS, manager)
        && (is_among(OTHER_PACKAGE_COMMANDS, command) || options.any(is_other_package_option))
}

fn script_call(package: &Package, manager: &str, arguments: &[&str]) -> Vec<Call> {
    let is_option = |word: &&str| word.starts_with('-');
    let mut words = arguments.iter().copied().skip_while(is_option);
    let name = match (manager, words.next()) {
        (_, Some("run" | "run-script")) => words.find(|word| !is_option(word)),
        ("npm" | "pnpm", Some("t" | "test")) => Some("test"),
        ("pnpm" | "yarn", Some(name)) if !is_among("add exec install", name) => Some(name),
        _ => None,
    };
    let names = match name.map(unquoted) {
        Some(name) if package.script(name).is_some() => vec![name],
        Some(selector) if manager == "pnpm" => package.scripts_selected_by(selector),
        _ => Vec::new(),
    };

    let mut passed: Vec<&str> = words.collect();
    match passed.iter().position(|word| *word == "--") {
        Some(index) if manager == "npm" || index == 0 => drop(passed.drain(..=index)),
        None if manager == "npm" => passed.retain(|word| !is_option(word)),
        _ => {}
    }
    let call = |name: &str| Call::Script(name.into(), owned(&passed));
    names.into_iter().map(call).collect()
}

fn listed_calls(package: &Package, program: &str, arguments: &[&str]) -> Vec<Call> {
    let mut calls = Vec::new();
    for argument in arguments.iter().take_while(|word| **word != "--") {
        let mut task = unquoted(argument);
        if program == "concurrently" {
            match task.split_once(':') {
                Some((manager, script)) if is_among(PACKAGE_MANAGERS, manager) => task = script,
                // A single word is more likely the value of an option than a command.
                _ if !task.contains(' ') => continue,
                _ => {
                    calls.push(Call::Line(task.into()));
                    continue;
                }
            }
        }

        let mut words = shell::words(task);
        words.retain(|word| *word != "--");
        if let [pattern, passed @ ..] = &words[..] {
            let names = package.script_names().filter(|name| matches(pattern, name));
            calls.extend(names.map(|name| Call::Script(name.into(), owned(passed))));
        }
    }
    calls
}

/// In a pattern for the names of scripts, `*` stops at a colon and `**` does not.
fn matches(pattern: &str, name: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once('*') else {
        return pattern == name;
    };
    let suffix = rest.trim_start_matches('*');
    let middle = name
        .strip_prefix(prefix)
        .and_then(|tail| tail.strip_suffix(suffix));
    middle.is_some_and(|middle| rest.starts_with('*') || !middle.contains(':'))
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| word.to_string()).collect()
}

/// Tells whether npm runs the script with this name before or after another.
pub fn is_hook(package: &Package, name: &str) -> bool {
    let owner = name.strip_prefix("pre").or(name.strip_prefix("post"));
    owner.is_some_and(|owner| package.script(owner).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_run_a_script_is_known() {
        let package = Package::parse(
            r#"{"scripts": {"test": "", "t:z": "", "t:a": "", "t:a:b": "", "install": ""}}"#,
        );
        for (command, expected) in [
            ("nyc npm --silent t --if-present -- -x", "test -x"),
            ("A=1 yarn t:a -r x | spec", "t:a -r x"),
            ("pnpm run t:a -- -x", "t:a -x"),
            ("pnpm run '/^t:[a-z]$/'", "t:z, t:a"),
            ("pnpm run '/(/'", ""),
            ("node --run t:a", "t:a"),
            ("yarn run-s -l 't:*'", "t:z, t:a"),
            ("npm-run-all 't:a:** -- -x' test", "t:a:b -x, test"),
            ("concurrently -n a,b npm:t:z 'mocha a'", "t:z, mocha a"),
            ("(cd a && b)", "cd a && b"),
            ("pnpm -r test", ""),
            ("npm test -w a", ""),
            ("yarn workspace a test", ""),
            ("yarn install", ""),
            ("bun test", ""),
        ] {
            let describe = |call| match call {
                Call::Script(name, passed) => [vec![name], passed].concat().join(" "),
                Call::Line(line) => line,
            };
            let found: Vec<String> = calls(&package, command).into_iter().map(describe).collect();
            assert_eq!(found.join(", "), expected, "{command}");
        }
    }
}
