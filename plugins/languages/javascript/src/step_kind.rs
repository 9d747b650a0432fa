//! Says what a step of a script does, as far as tests are concerned.

use patchproof_sdk::npm::Package;
use patchproof_sdk::{path, repo, roles};

use crate::framework::{self, Start, TAPE};
use crate::names::{
    TEST_WORDS, has_word, is_check, is_check_or_chore, is_never_a_test, starts_with_test_word,
};
use crate::script_calls::{is_hook, runs_in_other_packages};
use crate::shell::{self, is_among, program_name, unquoted};
use crate::step::{Kind, Step};

const TYPE_WORDS: &str = "dts ts tsc type types typescript typings";

const FILE_TOOLS: &str = "cat chmod cp del del-cli echo exit git ln mkdir mkdirp mv printf rimraf \
    rm shx sleep touch true";
const LAUNCHERS: &str = "c8 dlx exec npx nyc pnpm xvfb-run yarn";
const NODE_PROGRAMS: &str = "babel-node esno node ts-node tsx";
const OTHER_INTERPRETERS: &str = "bash python python3 sh";
const TASK_RUNNERS: &str = "grunt gulp just make";
const TEST_PROGRAMS: &str = "bats borp brittle check-dts cucumber-js dtslint jasmine jasmine-node \
    lab nodeunit qunit tsd tstyche uvu vows";
const BROWSER_PROGRAMS: &str = "airtap browser-run browserstack-runner cypress karma mocha-chrome \
    mocha-headless-chrome mocha-phantomjs mochify nightwatch phantomjs playwright playwright-test \
    polendina protractor pw-test smokestack tape-run testcafe testem testling wdio web-test-runner \
    wtr zuul";
const SOURCE_EXTENSIONS: &str = "{js,cjs,mjs,ts}";

/// Judges a step of `package`, which is in the folder `root`.
pub fn kind_of(root: &str, package: &Package, step: &Step) -> Kind {
    let words = shell::words(&step.command);
    let command = without_launchers(&words);
    let program_path = command.first().unwrap_or(&"");
    let program = program_name(program_path);

    let is_for_linting = step.script_names.iter().any(|name| name.contains("lint"));
    let is_chore = is_among(FILE_TOOLS, program) || shell::changes_shell_state(&step.command);
    let is_checker = is_check(program) && !roles::in_test_folder("", program_path);
    if is_for_linting || is_chore || is_checker {
        return Kind::Other;
    }
    if let Some(kind) = kind_in_other_packages(root, step, &words) {
        return kind;
    }
    if let Some(reason) = why_unrunnable(program, command) {
        return Kind::Unrunnable(reason);
    }
    if !shell::is_block(&step.command)
        && let Some(start) =
            framework::find_start(&words).or_else(|| find_tape_program(root, package, &words))
    {
        return Kind::Framework(start);
    }

    match program {
        "tsc" => kind_of_compiler(root, step, command),
        _ if is_among(TEST_PROGRAMS, program) => Kind::Tests,
        _ => kind_of_program(package, step, command),
    }
}

/// Returns the file that a command such as `node -r esm test/smoke.js` or `./smoke.sh` runs.
pub fn file_run_by<'a>(words: &[&'a str]) -> Option<&'a str> {
    let (first, arguments) = without_launchers(words).split_first()?;
    let program = program_name(first);
    if !is_among(NODE_PROGRAMS, program) && !is_among(OTHER_INTERPRETERS, program) {
        return first.contains('/').then_some(unquoted(first));
    }
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        match *argument {
            "-c" | "-e" | "-p" | "--eval" => return None,
            "-r" | "--require" | "--import" | "--loader" => drop(arguments.next()),
            _ if argument.starts_with('-') => {}
            _ => return Some(unquoted(argument)),
        }
    }
    None
}

/// Removes what comes before the real program, as in `A=1 npx --yes tsd`.
pub fn without_launchers<'a, 'b>(words: &'a [&'b str]) -> &'a [&'b str] {
    let words = &words[shell::variables_length(words)..];
    let is_launcher = |word: &&&str| word.starts_with('-') || is_among(LAUNCHERS, word);
    &words[words.iter().take_while(is_launcher).count()..]
}

fn kind_in_other_packages(root: &str, step: &Step, words: &[&str]) -> Option<Kind> {
    let names_tests = words.iter().any(|word| has_word(word, TEST_WORDS));
    if runs_in_other_packages(words) {
        let runs_tests = names_tests || framework::find_start(words).is_some();
        return Some(if runs_tests {
            Kind::OtherPackages
        } else {
            Kind::Other
        });
    }

    let folder = step.folder.as_ref()?;
    // Only the set-up of an inner package installs the framework that it depends on.
    let starts_its_framework = framework::find_start(words).is_some_and(|start| {
        path::relative(root, folder).is_some()
            && Package::read(folder).depends_on(start.framework.name)
    });
    if !(names_tests || starts_its_framework) || !repo::has(folder, "package.json") {
        None
    } else if repo::project_folders("package.json").contains(folder) {
        Some(Kind::OtherPackages)
    } else if !names_tests {
        None
    } else {
        Some(Kind::Unrunnable(
            "it belongs to a package that is not set up",
        ))
    }
}

fn why_unrunnable(program: &str, command: &[&str]) -> Option<&'static str> {
    let has = |word: &str| command.contains(&word);
    let is_browser_option = |word: &&str| {
        let option = word.split(['=', '.']).next();
        option == Some("--browser") && !word.ends_with("=false")
    };
    // Bundled tests are often piped to the program that starts the browser.
    let mut piped_programs = command.windows(2).filter(|pair| pair[0] == "|");
    let needs_browser = is_among(BROWSER_PROGRAMS, program)
        || piped_programs.any(|pair| is_among(BROWSER_PROGRAMS, pair[1]))
        || (program == "vitest" && command.iter().any(is_browser_option));

    match program {
        _ if has("install") || has("build") => None,
        _ if needs_browser => Some("it needs a browser"),
        "bun" if has("test") => Some("it needs Bun"),
        "deno" if has("test") => Some("it needs Deno"),
        "start-server-and-test" | "start-test" => Some("it needs a running server"),
        _ => None,
    }
}

/// tape needs no program of its own, so `node test/index.js` may start it too.
fn find_tape_program(root: &str, package: &Package, words: &[&str]) -> Option<Start> {
    let program = words.len() - without_launchers(words).len();
    if !package.depends_on(TAPE.name) || !is_among(NODE_PROGRAMS, program_name(words.get(program)?))
    {
        return None;
    }

    let file = file_run_by(words)?
        .trim_start_matches("./")
        .trim_end_matches('/');
    let (folder, file_name) = path::split(file);
    let mut globs = vec![
        file.to_owned(),
        format!("{file}.{SOURCE_EXTENSIONS}"),
        format!("{file}/*.{SOURCE_EXTENSIONS}"),
    ];
    // Such a file often only loads its neighbours.
    if roles::in_test_folder("", file) && has_word(file_name, "all index main run") {
        globs.push(format!("{folder}/**/*.{SOURCE_EXTENSIONS}"));
    }

    let globs: Vec<&str> = globs.iter().map(String::as_str).collect();
    let sources = repo::texts(repo::find(root, &globs));
    let imports_tape = |text: &str| text.contains("'tape'") || text.contains(r#""tape""#);
    let start = Start {
        framework: &TAPE,
        program,
        arguments: program + 1,
    };
    sources
        .iter()
        .any(|(_, text)| imports_tape(text))
        .then_some(start)
}

/// `tsc` tests types if it is aimed at tests. It may also compile those for a later step.
fn kind_of_compiler(root: &str, step: &Step, command: &[&str]) -> Kind {
    let script_name = step.script_name();
    let is_for_tests = command.iter().any(|word| has_word(word, TEST_WORDS))
        || (has_word(script_name, TEST_WORDS) && has_word(script_name, TYPE_WORDS));
    if !is_for_tests {
        return Kind::Other;
    }

    let mut options = command.windows(2);
    let project = options.find(|pair| is_among("-p --project", pair[0]));
    let project = project.map_or("", |pair| unquoted(pair[1]));
    let mut settings_file = path::resolve(root, project).unwrap_or_default();
    if !settings_file.ends_with(".json") {
        settings_file = path::join(&settings_file, "tsconfig.json");
    }
    let settings = repo::text("", &settings_file).unwrap_or_default();
    if command.contains(&"--noEmit") || settings.replace(' ', "").contains(r#""noEmit":true"#) {
        Kind::Tests
    } else {
        Kind::Program
    }
}

/// Judges an unknown program by the names of its file and its script.
fn kind_of_program(package: &Package, step: &Step, command: &[&str]) -> Kind {
    let script_name = step.script_name();
    let file = file_run_by(command);
    let (_, file_name) = path::split(file.unwrap_or_default());

    // `parse.format.test.js` is a test, and `test-setup.js` is not.
    let is_test_file = file_name.contains(".test.") || file_name.contains(".spec.");
    let is_in_test_script = script_name != "test"
        && !is_hook(package, script_name)
        && has_word(script_name, TEST_WORDS);
    let is_loop_over_tests =
        shell::is_block(&step.command) && command.iter().any(|word| has_word(word, TEST_WORDS));
    let is_test_task = matches!(command, [runner, task, ..]
        if is_among(TASK_RUNNERS, runner) && is_among(TEST_WORDS, task));

    if is_test_file {
        Kind::Tests
    } else if is_check_or_chore(file_name) || is_check_or_chore(script_name) {
        if file.is_some_and(|file| may_be_named_after_its_subject(file, script_name)) {
            Kind::Program
        } else {
            Kind::Other
        }
    } else if is_among(TEST_WORDS, file_name.split('.').next().unwrap_or_default()) {
        Kind::Tests
    } else if file.is_some() || is_in_test_script || is_loop_over_tests || is_test_task {
        Kind::Program
    } else {
        Kind::Other
    }
}

/// A file such as `test/server.js` or `test/format.js` may test what its name says.
fn may_be_named_after_its_subject(file: &str, script_name: &str) -> bool {
    let (_, file_name) = path::split(file);
    let is_among_tests = roles::in_test_folder("", file) || has_word(file_name, TEST_WORDS);
    let is_run_as_test = starts_with_test_word(script_name) || !is_check_or_chore(script_name);
    is_among_tests && is_run_as_test && !is_never_a_test(file_name) && !is_never_a_test(script_name)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::steps::scripts_with;

    #[test]
    fn each_step_gets_its_kind() {
        for (name, command, expected) in [
            ("test", "standard --env mocha", "Other"),
            ("test", "rimraf .tap tap", "Other"),
            ("test", "node lint.js", "Other"),
            ("test", "node test/setup.js", "Other"),
            ("test", "tsc --noEmit", "Other"),
            ("test", "npx playwright install", "Other"),
            ("test", "pnpm -r build", "Other"),
            ("posttest", "nyc report", "Other"),
            ("test:lint", "jest -c lint.json", "Other"),
            ("test", "node test/smoke.js", "Tests"),
            ("test", "npx tsd", "Tests"),
            ("test", "tsc -p types-test", "Tests"),
            ("test:types", "tsc --noEmit", "Tests"),
            ("test", "tsc -p test", "Program"),
            ("test", "./scripts/exports.sh", "Program"),
            ("test:cli", "expect cli.exp", "Program"),
            ("test", "for f in test/*.js; do tap $f; done", "Program"),
            ("test", "karma start --single-run", "Unrunnable"),
            ("test", "browserify test/*.js | tape-run", "Unrunnable"),
            ("test", "vitest --browser.name=firefox", "Unrunnable"),
            ("test", "deno test", "Unrunnable"),
            ("test", "pnpm --filter './p/*' test", "OtherPackages"),
            ("test", "node tapes/index.js | tap-spec", "Framework"),
            ("test", "node tapes", "Framework"),
        ] {
            let files = [
                ("tapes/index.js", "require('tape')"),
                ("types-test/tsconfig.json", r#"{"noEmit": true}"#),
            ];
            let steps = scripts_with(&json!({name: command}), &files).steps_of_script(name);

            let kind = format!("{:?}", steps[0].kind);
            assert_eq!(kind.split('(').next(), Some(expected), "{command}");
        }
    }
}
