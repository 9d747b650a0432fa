//! The runner for any command. It reads JUnit XML or TAP where there is one, and otherwise the exit status.

use patchproof_sdk::runner::{
    Case, Change, Confidence, Guest, Invocation, Outcome, Output, Places, Project, Report,
    Selection, Settings, Setup, Split,
};
use patchproof_sdk::script::{quote, quote_all, reporting, shell};
use patchproof_sdk::{junit, path, repo, report, roles, tap};

const NPM: &str = "npm test";
const TOX: &str = "tox -e py --develop --skip-pkg-install";

struct AnyCommand;
patchproof_sdk::export_runner!(AnyCommand);

impl Guest for AnyCommand {
    fn detect() -> Vec<Project> {
        let reason = |command| format!("no other runner fits, and `{command}` is set up");
        customary_command("")
            .map(|command| repo::project("", "Makefile", Confidence::Guess, &reason(command)))
            .into_iter()
            .collect()
    }

    fn prepare(project: Project, settings: Settings, places: Places) -> Setup {
        let install = match customary_command(&project.root).filter(|_| settings.command.is_none())
        {
            Some(NPM) => vec![shell(
                "if [ -f package-lock.json ]; then npm ci; else npm install; fi",
            )],
            Some(TOX) => vec![shell(
                r#"python3 -m venv "$TOX_WORK_DIR/tool" && "$TOX_WORK_DIR/tool/bin/pip" install --quiet tox && tox -e py --develop --notest"#,
            )],
            _ => Vec::new(),
        };
        Setup {
            install,
            inputs: repo::globs_in(
                &project.root,
                &["{package.json,package-lock.json,tox.ini,setup.py,pyproject.toml}"],
            ),
            path: vec![format!("{}/tool/bin", places.build)],
            variables: vec![("TOX_WORK_DIR".into(), places.build)],
            ..Setup::default()
        }
    }

    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        // Nothing says which test is in which file, so any test may depend on any test file.
        let split = |change: &Change| {
            let words = path::split(&change.path).1.split(['.', '_', '-']);
            let named_as_test = words
                .into_iter()
                .any(|word| ["test", "tests", "spec"].contains(&word));
            roles::split(
                change,
                roles::role(&project.root, &change.path, false, named_as_test),
                |_| Vec::new(),
            )
        };
        changes.iter().map(split).collect()
    }

    fn invoke(project: Project, settings: Settings, places: Places, _: Selection) -> Invocation {
        let missing = "echo 'No test command is known. Set `test` in patchproof.toml.'; exit 127";
        let command = settings
            .command
            .as_deref()
            .or(customary_command(&project.root))
            .unwrap_or(missing);
        let command = format!(
            "sh -c {}",
            quote(format!("{command} {}", quote_all(&settings.arguments)).trim_end())
        );
        // The pattern is left unquoted, for the shell to expand.
        let line = match &settings.report {
            Some(files) => format!(
                "rm -f {files}; {command}; status=$?; {{ echo; cat {files}; }} >{}/report.xml; exit $status",
                quote(&places.exchange)
            ),
            None => command,
        };
        Invocation {
            result_lines: Some(tap::RESULT_LINES.into()),
            ..reporting(&line, Vec::new(), "report.xml")
        }
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        let (file, promised) = (project.root, output.reports.concat());
        let (cases, whole) = if !promised.is_empty() {
            let (cases, whole) = junit::parse(&promised);
            let case = |junit::TestCase {
                            class,
                            name,
                            outcome,
                            message,
                            ..
                        }| {
                let id = if class.is_empty() {
                    name
                } else {
                    format!("{class}::{name}")
                };
                Case {
                    name: id.clone(),
                    id,
                    file: file.clone(),
                    outcome,
                    message,
                }
            };
            tap::parse(&promised)
                .filter(|_| !whole)
                .unwrap_or((cases.into_iter().map(case).collect(), whole))
        } else {
            tap::parse(&output.text).unwrap_or_else(|| by_exit_status(&file, &output))
        };
        report::finish(
            Report {
                cases,
                ..report::empty()
            },
            whole,
            &output,
        )
    }
}

fn customary_command(root: &str) -> Option<&'static str> {
    let holds = |file, sign: &str| {
        repo::text(root, file).is_some_and(|text| format!("\n{text}").contains(sign))
    };
    [
        (holds("Makefile", "\ntest:"), "make test"),
        (holds("Makefile", "\ncheck:"), "make check"),
        (holds("tox.ini", "\n[testenv]"), TOX),
        (
            holds("package.json", "\"test\":") && !holds("package.json", "no test specified"),
            NPM,
        ),
    ]
    .into_iter()
    .find_map(|(applies, command)| applies.then_some(command))
}

/// The whole command as one test. One that could not start has no result.
fn by_exit_status(file: &str, output: &Output) -> (Vec<Case>, bool) {
    let outcome = match output.exit_status {
        Some(0) => Outcome::Passed,
        Some(126 | 127) | None => return (Vec::new(), false),
        Some(_) => Outcome::Failed,
    };
    let message = report::build_failure("", &output.text, |line| {
        line.to_lowercase().contains("fail")
    })
    .message;
    let name = "the test command".to_owned();
    (
        vec![Case {
            id: name.clone(),
            file: file.to_owned(),
            name,
            outcome,
            message,
        }],
        true,
    )
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::{check_damage, places, project, repository};

    use super::*;

    #[test]
    fn only_a_command_that_is_set_up_is_customary() {
        for (file, text, command) in [
            ("Makefile", "pretest:\ncheck: all", Some("make check")),
            (
                "package.json",
                r#"{"test": "echo no test specified"}"#,
                None,
            ),
            ("tox.ini", "[flake8]", None),
        ] {
            repository(&[(file, text)]);
            assert_eq!(
                (customary_command(""), AnyCommand::detect().len()),
                (command, command.iter().len())
            );
        }
    }

    #[test]
    fn damage_to_a_promised_report_never_reads_as_a_pass() {
        let xml = "<testsuite><testcase name='keeps'/><testcase name='adds'><failure/></testcase></testsuite>";
        for sample in [xml, "1..2\nok 1 - keeps\nnot ok 2 - adds"] {
            check_damage(sample, |output| {
                let reports = vec![format!("\n{}", output.text)];
                AnyCommand::parse(
                    project(),
                    places(),
                    Selection::All,
                    Output {
                        reports,
                        ..output.clone()
                    },
                )
            });
        }
    }
}
