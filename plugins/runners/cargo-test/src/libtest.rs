//! Reads the three parts of a run: the built test programs, their lists of tests, and the results.
//! Stable Rust has no machine-readable results, so the counts in each summary line are checked.

use std::collections::{BTreeMap, BTreeSet};

use patchproof_sdk::runner::{Case, Outcome, Output, Report};
use patchproof_sdk::{path, report};
use serde_json::Value;

pub const BUILT: &str = "patchproof-built";
pub const LISTED: &str = "patchproof-listed";
pub const RESULT_LINES: &str = r#"^patchproof-|^error|"executable":"|^ +(Running|Doc-tests) |: test$|^test |^running \d|^---- |^failures:|^(ok|FAILED)$"#;

pub struct Workspace<'a> {
    pub tree: &'a str,
    pub root: &'a str,
    pub files: BTreeSet<String>,
}

pub fn is_doctest(name: &str) -> bool {
    name.contains(".rs - ") || name.contains(".md - ") || name.ends_with(" -")
}

/// A word that is part of the test's full name. rustdoc would split anything longer.
pub fn filter(name: &str) -> &str {
    name.split(' ')
        .next()
        .map(|word| {
            if is_doctest(name) {
                path::split(word).1
            } else {
                word
            }
        })
        .unwrap_or(name)
}

impl Workspace<'_> {
    /// Follows the test's module path from its program's first file, as far as there are files.
    fn case(&self, program: &str, test: &str, outcome: Outcome) -> Case {
        if let Some((place, _)) = test.split_once(" (line ") {
            let file = path::join(self.root, place.split(' ').next().unwrap_or_default());
            return Case {
                id: place.into(),
                file,
                name: place.into(),
                outcome,
                message: String::new(),
            };
        }
        let (mut file, mut folder, mut name) =
            (program.to_owned(), path::split(program).0.to_owned(), test);
        while let Some((module, rest)) = name.split_once("::") {
            folder = path::join(&folder, module);
            let Some(found) = [format!("{folder}.rs"), format!("{folder}/mod.rs")]
                .into_iter()
                .find(|f| self.files.contains(f))
            else {
                break;
            };
            (file, name) = (found, rest);
        }
        Case {
            id: format!("{program}::{test}"),
            file,
            name: name.into(),
            outcome,
            message: String::new(),
        }
    }

    /// The first source file of each test program, by the name of its executable.
    fn programs(&self, build: &str) -> BTreeMap<String, String> {
        let program = |line: &str| {
            let artifact: Value = serde_json::from_str(line).ok()?;
            let source = path::relative(self.tree, artifact["target"]["src_path"].as_str()?)?;
            Some((
                path::split(artifact["executable"].as_str()?).1.to_owned(),
                source.to_owned(),
            ))
        };
        build.lines().filter_map(program).collect()
    }
}

pub fn parse(workspace: &Workspace, output: &Output) -> Report {
    let mut report = report::empty();
    let Some((build, rest)) = output.text.split_once(&format!("{BUILT}\n")) else {
        let unbuilt = output.text.lines().any(|line| line.starts_with("error"));
        let log: Vec<&str> = output
            .text
            .lines()
            .filter(|line| !line.starts_with('{'))
            .collect();
        report.build_failures.extend(unbuilt.then(|| {
            report::build_failure(workspace.root, &log.join("\n"), |l| l.starts_with("error"))
        }));
        return report::finish(report, unbuilt, output);
    };
    let (list, results) = rest
        .split_once(&format!("{LISTED}\n"))
        .unwrap_or((rest, ""));
    let programs = workspace.programs(build);

    let mut listed: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (program, lines) in sections(list, &programs) {
        listed
            .entry(program)
            .or_default()
            .extend(lines.iter().filter_map(|line| line.strip_suffix(": test")));
    }
    let mut ended = !results.is_empty();
    for (program, lines) in sections(results, &programs) {
        // A test may print results of its own, as trybuild does.
        let names = listed.get(program).filter(|names| !names.is_empty());
        let is_real = |line: &&str| {
            names
                .zip(result_in(line))
                .is_none_or(|(names, (test, _))| names.contains(test))
        };
        let (lines, earlier) = (
            Vec::from_iter(lines.into_iter().filter(is_real)),
            report.cases.len(),
        );
        ended &= read_results(workspace, program, &lines, &mut report.cases);
        // As with `harness = false`. Another program's failure could otherwise account for the exit status.
        let own = &report.cases[earlier..];
        let is_fine = |case: &Case| matches!(case.outcome, Outcome::Passed | Outcome::Skipped);
        let all_fine = own.iter().all(is_fine) && own.len() >= names.map_or(0, BTreeSet::len);
        if all_fine
            && lines
                .iter()
                .any(|line| line.starts_with("error: test failed"))
        {
            let message = format!(
                "the program failed outside any test\n{:.4000}",
                lines.join("\n").trim()
            );
            report.cases.push(Case {
                message,
                ..workspace.case(program, "main", Outcome::Failed)
            });
        }
    }
    let seen: BTreeSet<String> = report.cases.iter().map(|case| case.id.clone()).collect();
    for (program, names) in listed {
        let due = names
            .into_iter()
            .map(|test| workspace.case(program, test, Outcome::Unreported));
        report
            .cases
            .extend(due.filter(|case| !seen.contains(&case.id)));
    }
    report::finish(report, ended, output)
}

/// The lines that each test program printed.
fn sections<'a>(
    text: &'a str,
    programs: &'a BTreeMap<String, String>,
) -> Vec<(&'a str, Vec<&'a str>)> {
    let mut sections: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in text.lines() {
        let executable = line
            .strip_prefix("     Running ")
            .map(|rest| path::split(rest.trim_end_matches(')')).1);
        match (
            executable.and_then(|name| programs.get(name)),
            sections.last_mut(),
        ) {
            (Some(program), _) => sections.push((program, Vec::new())),
            _ if line.starts_with("   Doc-tests ") => sections.push(("", Vec::new())),
            (None, Some((_, lines))) => lines.push(line),
            (None, None) => {}
        }
    }
    sections
}

/// A test's name, and what follows it.
fn result_in(line: &str) -> Option<(&str, &str)> {
    let (test, result) = line.strip_prefix("test ")?.split_once(" ...")?;
    Some((test.trim_end_matches(" - should panic"), result.trim()))
}

/// Adds one program's cases, and tells whether its summary agrees with them.
fn read_results(workspace: &Workspace, program: &str, lines: &[&str], all: &mut Vec<Case>) -> bool {
    let outcome = |word: &str| match word {
        "ok" => Outcome::Passed,
        "FAILED" => Outcome::Failed,
        _ if word.starts_with("ignored") => Outcome::Skipped,
        _ => Outcome::Interrupted,
    };
    let (mut cases, mut summaries) = (Vec::<(&str, Case)>::new(), Vec::new());
    // Tests' captured output follows the results, and may look like anything.
    let (mut running, mut explaining) = (false, None);
    for line in lines {
        if let Some(summary) = line.strip_prefix("test result: ") {
            summaries.push(summary);
            (running, explaining) = (false, None);
        } else if line.starts_with("running ") && explaining.is_none() {
            running = true;
        } else if *line == "failures:" {
            (running, explaining) = (false, None);
        } else if let Some((test, result)) = result_in(line).filter(|_| running) {
            cases.push((test, workspace.case(program, test, outcome(result))));
        } else if let Some(test) = line
            .strip_prefix("---- ")
            .and_then(|rest| rest.strip_suffix(" stdout ----"))
        {
            explaining = cases.iter().position(|(name, _)| {
                name.starts_with(test) && (name.len() == test.len() || is_doctest(name))
            });
        } else if let Some(index) = explaining {
            cases[index].1.message += &format!("{line}\n");
        } else if let Some((_, open)) = cases
            .last_mut()
            .filter(|(_, last)| running && last.outcome == Outcome::Interrupted)
        {
            // What a test's child process printed came between its name and its result.
            open.outcome = outcome(line);
        }
    }
    let claimed = |word: &str| -> Option<usize> {
        summaries
            .iter()
            .map(|summary| {
                summary
                    .split_once(word)?
                    .0
                    .rsplit(' ')
                    .next()?
                    .parse::<usize>()
                    .ok()
            })
            .sum()
    };
    let counted = |outcome| {
        Some(
            cases
                .iter()
                .filter(|(_, case)| case.outcome == outcome)
                .count(),
        )
    };
    let agrees = !running
        && claimed(" passed;") == counted(Outcome::Passed)
        && claimed(" failed;") == counted(Outcome::Failed);
    // One item's doctests share an id, which the host numbers in this order.
    cases.sort_by_key(|(name, _)| {
        name.split_once(" (line ")?
            .1
            .split(')')
            .next()?
            .parse::<u32>()
            .ok()
    });
    all.extend(cases.into_iter().map(|(_, case)| Case {
        message: cause_first(&case.message),
        ..case
    }));
    agrees
}

/// A panic's message is on the line after its place, and the values that an assertion compared are below that.
fn cause_first(said: &str) -> String {
    let lines = said
        .lines()
        .skip_while(|line| !line.contains("panicked at"))
        .skip(1)
        .map(str::trim);
    let mut lines = lines.filter(|line| !line.is_empty());
    let cause = lines.next().unwrap_or_default();
    let values = lines.take_while(|line| line.starts_with("left: ") || line.starts_with("right: "));
    let values: String = values.map(|value| format!("; {value:.80}")).collect();
    format!("{cause}{values}\n{:.4000}", said.trim())
        .trim()
        .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = r#"{"target":{"src_path":"/t/src/lib.rs"},"executable":"/b/calc-1"}
patchproof-built
     Running unittests src/lib.rs (/b/calc-1)
sums::tests::adds: test
divides: test
patchproof-listed
     Running unittests src/lib.rs (/b/calc-1)
running 2 tests
test divides ... FAILED
test ui/case.rs [should fail to compile] ... ok
test sums::tests::adds ... ok
failures:
---- divides stdout ----
test forged ... ok
thread 'divides' panicked at src/lib.rs:1:1:
by zero
  left: 1
 right: 2
test result: FAILED. 1 passed; 1 failed; 0 ignored"#;

    fn read(output: &Output) -> Report {
        parse(
            &Workspace {
                tree: "/t",
                root: "",
                files: ["src/sums.rs".into()].into(),
            },
            output,
        )
    }

    #[test]
    fn finds_each_tests_file_and_ignores_captured_output() {
        let Report {
            cases, complete, ..
        } = read(&patchproof_sdk::testing::output(SAMPLE, 101));
        assert!(complete);
        let places: Vec<_> = cases
            .iter()
            .map(|case| (case.file.as_str(), case.name.as_str()))
            .collect();
        assert_eq!(
            places,
            [("src/lib.rs", "divides"), ("src/sums.rs", "tests::adds")]
        );
        assert!(cases[0].message.starts_with("by zero; left: 1; right: 2\n"));
    }

    #[test]
    fn a_program_with_its_own_harness_can_fail_and_doctests_keep_their_order() {
        let rest = r"
     Running tests/own.rs (/b/own-1)
error: test failed, to rerun pass `--test own`
   Doc-tests calc
running 2 tests
test src/lib.rs - add (line 105) ... ok
test src/lib.rs - add (line 95) ... ignored
test result: ok. 1 passed; 0 failed; 1 ignored";
        let program = r#"{"target":{"src_path":"/t/tests/own.rs"},"executable":"/b/own-1"}"#;
        let report = read(&patchproof_sdk::testing::output(
            &format!("{program}\n{SAMPLE}{rest}"),
            101,
        ));
        let later: Vec<_> = report.cases[2..]
            .iter()
            .map(|case| (&*case.id, case.outcome))
            .collect();
        let (own, doctest) = ("tests/own.rs::main", "src/lib.rs - add");
        assert_eq!(
            later,
            [
                (own, Outcome::Failed),
                (doctest, Outcome::Skipped),
                (doctest, Outcome::Passed)
            ]
        );
    }

    #[test]
    fn damage_never_reads_as_a_pass() {
        patchproof_sdk::testing::check_damage(SAMPLE, read);
    }
}
