//! The runner of last resort, which runs any test command.
//!
//! The command is the user's `test` setting, or else a conventional one such as `make test`.

mod classify;
mod results;
mod trees;

use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Selection, Settings,
    Setup, Split,
};
use patchproof_sdk::script::{quote, quote_all, reporting, shell};
use patchproof_sdk::{npm, repo, tap};

use trees::CommandTrees;

const NPM_TEST: &str = "npm test";
const NODE_PROGRAMS: &[&str] = &["node", "npm", "npx", "pnpm", "yarn"];

const TOX_TEST: &str = "tox -e py --develop --skip-pkg-install";
const TOX_INSTALL: &str = concat!(
    r#"python3 -m venv "$TOX_WORK_DIR/tool" && "#,
    r#""$TOX_WORK_DIR/tool/bin/pip" install --quiet tox && "#,
    "tox -e py --develop --notest",
);

/// This runs in place of the tests when no command is known.
const REPORT_MISSING_COMMAND: &str =
    "echo 'No test command is known. Set `test` in patchproof.toml.'; exit 127";
const MANIFESTS: &str = "{package.json,package-lock.json,tox.ini,setup.py,pyproject.toml}";

struct AnyCommand;
patchproof_sdk::export_runner!(AnyCommand);
patchproof_sdk::export_trees!(CommandTrees);

impl Guest for AnyCommand {
    fn detect() -> Vec<Project> {
        let Some(command) = conventional_command("") else {
            return Vec::new();
        };
        // A script such as `pnpm -r test` has no tests beyond those of the workspace's projects.
        if command == NPM_TEST && patchproof_javascript::only_runs_known_packages("") {
            return Vec::new();
        }
        let reason = format!("no other runner fits, and `{command}` is set up");
        vec![repo::project("", "Makefile", Confidence::Guess, &reason)]
    }

    fn prepare(project: Project, settings: Settings, places: Places) -> Setup {
        let install = match installer(&project.root, settings.command.as_deref()) {
            Some(Installer::Npm) => return npm::prepare(&project, &settings, &places),
            Some(Installer::Tox) => vec![shell(TOX_INSTALL)],
            None => Vec::new(),
        };
        Setup {
            install,
            inputs: repo::globs_in(&project.root, &[MANIFESTS]),
            path: vec![format!("{}/tool/bin", places.build)],
            variables: vec![("TOX_WORK_DIR".into(), places.build)],
            ..Setup::default()
        }
    }

    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        classify::classify(&project.root, &changes)
    }

    /// Runs the whole command whatever the selection is, since it has no known way to pick tests.
    fn invoke(project: Project, settings: Settings, places: Places, _: Selection) -> Invocation {
        let command = settings
            .command
            .as_deref()
            .or(conventional_command(&project.root))
            .unwrap_or(REPORT_MISSING_COMMAND);
        let command_with_arguments = format!("{command} {}", quote_all(&settings.arguments));
        let run_tests = format!("sh -c {}", quote(command_with_arguments.trim_end()));

        let line = match &settings.report {
            Some(report_pattern) => collect_reports(&run_tests, report_pattern, &places),
            None => run_tests,
        };
        Invocation {
            result_lines: Some(tap::RESULT_LINES.into()),
            ..reporting(&line, Vec::new(), "report.xml")
        }
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        results::parse(&project.root, &output)
    }
}

#[derive(Debug, PartialEq)]
enum Installer {
    Npm,
    Tox,
}

/// Returns the tool that installs what the test command needs, as far as its words show that.
fn installer(root: &str, user_command: Option<&str>) -> Option<Installer> {
    let conventional = conventional_command(root);
    let command = user_command.or(conventional)?;
    let starts = |programs: &[&str]| {
        let mut words = command.split([' ', '\t', '\n', ';', '&', '|', '(']);
        words.any(|word| programs.contains(&word))
    };

    if starts(&["tox"]) && repo::has(root, "tox.ini") {
        return Some(Installer::Tox);
    }
    let uses_node = starts(NODE_PROGRAMS) || command.contains("node_modules/");
    let needs_packages = uses_node || conventional == Some(NPM_TEST);
    (needs_packages && repo::has(root, "package.json")).then_some(Installer::Npm)
}

/// Returns the first conventional test command that the project at `root` defines.
fn conventional_command(root: &str) -> Option<&'static str> {
    let read = |file| repo::text(root, file).unwrap_or_default();

    let makefile = read("Makefile");
    if has_rule(&makefile, "test") {
        return Some("make test");
    }
    if has_rule(&makefile, "check") {
        return Some("make check");
    }
    if has_line_starting_with(&read("tox.ini"), "[testenv]") {
        return Some(TOX_TEST);
    }

    // `npm init` writes a test script that only prints "no test specified".
    let package = read("package.json");
    let has_test_script = package.contains(r#""test":"#) && !package.contains("no test specified");
    has_test_script.then_some(NPM_TEST)
}

/// A rule may have several targets, and spaces before its colon.
fn has_rule(makefile: &str, target: &str) -> bool {
    let lines = makefile.lines().filter(|line| !line.starts_with('\t'));
    let mut rules = lines.filter_map(|line| line.split_once(':'));
    rules.any(|(targets, rest)| {
        let is_rule = !targets.contains(['=', '#', '(']) && !rest.starts_with('=');
        is_rule && targets.split_whitespace().any(|name| name == target)
    })
}

fn has_line_starting_with(text: &str, prefix: &str) -> bool {
    text.lines().any(|line| line.starts_with(prefix))
}

/// Wraps `run_tests` in a shell line that joins the files matching `report_pattern` into one
/// report, and keeps the exit status.
///
/// The pattern is not quoted, so that the shell expands it. The `echo` makes the report non-empty
/// even if no file was written, which tells the parser that one was expected.
fn collect_reports(run_tests: &str, report_pattern: &str, places: &Places) -> String {
    let exchange = quote(&places.exchange);
    format!(
        "rm -f {report_pattern}; {run_tests}; status=$?; \
         {{ echo; cat {report_pattern}; }} >{exchange}/report.xml; exit $status"
    )
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    #[test]
    fn the_users_command_gets_what_it_evidently_needs() {
        let with_test_script = r#"{"scripts": {"test": "node a.js"}}"#;
        for (file, text, command, expected) in [
            (
                "package.json",
                with_test_script,
                "./check",
                Some(Installer::Npm),
            ),
            (
                "package.json",
                "{}",
                "make && yarn unit",
                Some(Installer::Npm),
            ),
            ("package.json", "{}", "./check", None),
            ("tox.ini", "[testenv]", "tox -e py", Some(Installer::Tox)),
            ("tox.ini", "[testenv]", "./check", None),
            ("a.js", "", "node a.js", None),
        ] {
            repository(&[(file, text)]);

            assert_eq!(installer("", Some(command)), expected, "{command}");
        }
    }

    #[test]
    fn a_conventional_command_is_used_only_if_the_project_defines_it() {
        for (file, text, expected_command) in [
            ("Makefile", "pretest:\ncheck: all", Some("make check")),
            ("Makefile", "check test : all", Some("make test")),
            ("Makefile", "test := 1\n# test: all\n\techo test: a", None),
            (
                "package.json",
                r#"{"test": "echo no test specified"}"#,
                None,
            ),
            ("tox.ini", "[flake8]", None),
        ] {
            repository(&[(file, text)]);
            let expected_project_count = usize::from(expected_command.is_some());

            assert_eq!(conventional_command(""), expected_command);
            assert_eq!(AnyCommand::detect().len(), expected_project_count);
        }
    }
}
