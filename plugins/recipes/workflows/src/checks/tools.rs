//! The tools that check code, and the form of each that changes no file.

use patchproof_sdk::checks::Check;
use patchproof_sdk::repo;

use crate::call::Call;
use crate::names::is_listed;
use crate::target::Target;

struct Tool {
    name: &'static str,
    toolchain: &'static str,
    /// A call of the tool starts with these words.
    start: &'static str,
    /// With any of these options the tool only reports. The first is added if the call has none.
    reporting_options: &'static str,
}

const fn tool(
    name: &'static str,
    toolchain: &'static str,
    start: &'static str,
    reporting_options: &'static str,
) -> Tool {
    Tool {
        name,
        toolchain,
        start,
        reporting_options,
    }
}

const TOOLS: &[Tool] = &[
    tool("ruff-format", "python", "ruff format", "--diff --check"),
    tool("ruff", "python", "ruff check", "--no-fix"),
    tool("black", "python", "black", "--check"),
    tool("isort", "python", "isort", "--check-only --check -c"),
    tool("flake8", "python", "flake8", ""),
    tool("pycodestyle", "python", "pycodestyle", ""),
    tool("pylint", "python", "pylint", ""),
    tool("mypy", "python", "mypy", ""),
    tool("pyright", "python", "pyright", ""),
    tool("ty", "python", "ty check", ""),
    tool("eslint", "node", "eslint", ""),
    tool("oxlint", "node", "oxlint", ""),
    tool("standard", "node", "standard", ""),
    tool("xo", "node", "xo", ""),
    tool(
        "prettier",
        "node",
        "prettier",
        "--check -c --list-different -l",
    ),
    tool("oxfmt", "node", "oxfmt", "--check --list-different"),
    tool("biome", "node", "biome check", ""),
    tool("biome", "node", "biome ci", ""),
    tool("biome-lint", "node", "biome lint", ""),
    tool("biome-format", "node", "biome format", ""),
    tool("tsc", "node", "tsc", "--noEmit"),
    tool("vue-tsc", "node", "vue-tsc", "--noEmit"),
    tool("gofmt", "go", "gofmt", ""),
    tool("gofmt", "go", "go fmt", ""),
    tool("gofumpt", "go", "gofumpt", ""),
    tool("goimports", "go", "goimports", ""),
    tool("vet", "go", "go vet", ""),
    tool("staticcheck", "go", "staticcheck", ""),
    tool("staticcheck", "go", "go tool staticcheck", ""),
    tool("golangci-lint", "go", "golangci-lint run", ""),
    tool("golangci-lint", "go", "go tool golangci-lint run", ""),
    tool("rustfmt", "rust", "cargo fmt", "--check"),
    tool("clippy", "rust", "cargo clippy", "--quiet -q"),
    tool("rubocop", "ruby", "rubocop", ""),
    tool("standardrb", "ruby", "standardrb", ""),
    tool("phpstan", "php", "phpstan", ""),
    tool("phpcs", "php", "phpcs", ""),
    tool("php-cs-fixer", "php", "php-cs-fixer fix", "--dry-run"),
];

/// These options make a tool write files, or serve only a terminal or GitHub.
const DROPPED_OPTIONS: &str = "\
    --fix --fix-only --unsafe-fixes --exit-non-zero-on-fix --show-fixes --add-noqa --write \
    --unsafe --apply --apply-unsafe --fix-suggestions --fix-dangerously --allow-dirty \
    --allow-staged --autocorrect --autocorrect-all --auto-correct --auto-correct-all --cache \
    --install-types --non-interactive --color --color=always --output-format=github";
/// A call with one of these options does something else than report on the code.
const OTHER_PURPOSES: &str = "\
    --version -V --help -h --watch --init --build --showConfig --print-config --exit-zero \
    --output-file --generate-baseline --auto-gen-config --emit --emitDeclarationOnly --target";
const GO_FORMATTERS: &str = "gofmt gofumpt goimports";

/// Returns the name of the check that `call` makes, if it starts a tool of the project's language.
pub fn name_of(target: &Target, call: &Call) -> Option<&'static str> {
    Some(identify(target, call)?.0.name)
}

/// Returns the check that `call` makes, in a form that changes no file.
pub fn check_of(target: &Target, call: &Call, place: &str) -> Option<Check> {
    let (tool, mut arguments) = identify(target, call)?;
    let has_other_purpose = |word: &&str| {
        let option = word.split('=').next().unwrap_or_default();
        is_listed(OTHER_PURPOSES, option) || (tool.name.ends_with("tsc") && option == "-b")
    };
    if arguments.iter().any(has_other_purpose) {
        return None;
    }
    if let Some(index) = arguments.iter().position(|word| *word == "--color")
        && arguments.get(index + 1) == Some(&"always")
    {
        arguments.remove(index + 1);
    }
    arguments.retain(|word| !is_listed(DROPPED_OPTIONS, word) && !is_writing_letter(tool, word));

    let is_reporting = |word: &&str| is_listed(tool.reporting_options, word);
    if !arguments.iter().any(is_reporting) {
        let option = tool.reporting_options.split_whitespace().next();
        // An option after `--` would go to another program, or be taken for a file.
        let end = arguments.iter().position(|word| *word == "--");
        let end = end.unwrap_or(arguments.len());
        arguments.splice(end..end, option);
    }

    let (command, probe) = command_and_probe(tool, call, arguments);
    Some(Check {
        name: tool.name.into(),
        command,
        folder: call.folder.clone()?,
        probe,
        place: place.into(),
    })
}

/// Cargo's runner caps every lint at a warning, with which no check could fail.
pub fn variables(target: &Target) -> Vec<(String, String)> {
    match target.toolchain {
        Some("rust") => vec![("CARGO_BUILD_RUSTFLAGS".into(), String::new())],
        _ => Vec::new(),
    }
}

/// Returns the tool that `call` starts, and the arguments after its own words.
fn identify<'a>(target: &Target, call: &'a Call) -> Option<(&'static Tool, Vec<&'a str>)> {
    let all_words = [vec![call.program()], call.arguments()].concat();
    let words = all_words.strip_prefix(&["python", "-m"]);
    let words = words.unwrap_or(&all_words);
    TOOLS
        .iter()
        .filter(|tool| target.toolchain == Some(tool.toolchain))
        .find_map(|tool| {
            let start: Vec<&str> = tool.start.split(' ').collect();
            Some((tool, words.strip_prefix(start.as_slice())?.to_vec()))
        })
}

/// The same letter means something else to each tool.
fn is_writing_letter(tool: &Tool, word: &str) -> bool {
    match tool.name {
        "prettier" | "tsc" | "vue-tsc" => word == "-w",
        "rubocop" | "standardrb" => is_listed("-a -A -x", word),
        name => is_listed(GO_FORMATTERS, name) && is_listed("-w -l", word),
    }
}

fn command_and_probe(
    tool: &Tool,
    call: &Call,
    mut arguments: Vec<&str>,
) -> (String, Option<String>) {
    let line = |start: &str, arguments: &[&str]| {
        let words: Vec<&str> = start.split(' ').chain(arguments.iter().copied()).collect();
        let mut plain_call = call.with_words(&words);
        plain_call.output = None;
        plain_call.line()
    };

    if is_listed(GO_FORMATTERS, tool.name) {
        if tool.start == "go fmt" {
            arguments.clear();
        }
        // They read no option after the first path.
        arguments.retain(|word| *word != "-d");
        arguments.insert(0, "-d");
        if arguments.iter().all(|word| word.starts_with('-')) {
            arguments.push(".");
        }
        // These tools exit with 0 although they have printed a difference.
        let command = format!("! {} | grep .", line(tool.name, &arguments));
        return (command, Some(format!("command -v {}", tool.name)));
    }

    if tool.name == "clippy" {
        // Warnings alone do not make Clippy fail, and CI often denies them through a variable.
        if !arguments.contains(&"--") {
            arguments.push("--");
        }
        if !arguments.iter().any(|word| word.ends_with("warnings")) {
            arguments.extend(["-D", "warnings"]);
        }
    }
    if arguments.last() == Some(&"--") {
        arguments.pop();
    }

    let folder = call.folder.as_deref().unwrap_or_default();
    let start = match tool.toolchain {
        "ruby" if repo::has(folder, "Gemfile") => format!("bundle exec {}", tool.start),
        "php" => format!("vendor/bin/{}", tool.start),
        _ => tool.start.to_owned(),
    };
    // A missing program ends with the shell's own status, but a missing subcommand does not.
    let probe = match tool.toolchain {
        "rust" | "ruby" => Some(format!("{start} --version")),
        _ if start.starts_with("go tool") => Some(format!("go tool {} --version", tool.name)),
        _ => None,
    };
    (line(&start, &arguments), probe)
}
