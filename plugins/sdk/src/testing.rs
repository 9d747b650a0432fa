//! For unit tests: a repository in memory, values to call a plugin with, and a check for parsers.

use crate::runner::{Confidence, Outcome, Output, Places, Project, Report, Settings};
use crate::{host, process, run};

/// Makes `files`, each a path and its text, all that [`crate::repo`] shows this test.
pub fn repository(files: &[(&str, &str)]) {
    host::FILES.set(
        files
            .iter()
            .map(|(path, text)| (path.to_string(), text.as_bytes().to_vec()))
            .collect(),
    );
}

/// Answers this test's calls of [`process::run`].
pub fn commands(answer: impl Fn(&[String]) -> process::Finished + 'static) {
    host::COMMANDS.set(Some(Box::new(answer)));
}

/// What [`run::current`] gives this test.
pub fn situation(situation: run::Situation) {
    host::SITUATION.set(Some(situation));
}

/// A user's who has set nothing.
pub fn settings() -> Settings {
    Settings {
        arguments: Vec::new(),
        command: None,
        report: None,
        own_install: false,
        existing_environment: false,
        package_manager: None,
        requirements_file: None,
        as_of: None,
    }
}

/// A project at the repository's root.
pub fn project() -> Project {
    Project {
        root: String::new(),
        confidence: Confidence::Certain,
        reason: String::new(),
        uses: Vec::new(),
    }
}

/// Each place is its own name below `/`, as in `/tree`.
pub fn places() -> Places {
    let [tree, environment, downloads, build, exchange] =
        ["tree", "environment", "downloads", "build", "exchange"].map(|name| format!("/{name}"));
    Places {
        tree,
        environment,
        downloads,
        build,
        exchange,
    }
}

/// `text` both as a command's output and as its one report.
pub fn output(text: &str, exit_status: i32) -> Output {
    Output {
        exit_status: Some(exit_status),
        text: text.to_owned(),
        reports: vec![text.to_owned()],
    }
}

/// Checks a parser on `sample`, a whole run in which a test failed, cut at every length and garbled
/// with fixed seeds. It must not panic, a cut must lose no case silently, and no damage or wrong
/// exit status may give a complete report without the failure.
pub fn check_damage(sample: &str, parse: impl Fn(&Output) -> Report) {
    let fails = |report: &Report| {
        !report.build_failures.is_empty()
            || report.cases.iter().any(|c| c.outcome == Outcome::Failed)
    };
    let whole = parse(&output(sample, 1));
    assert!(
        whole.complete && fails(&whole),
        "the sample itself gave {whole:?}"
    );
    assert!(
        !parse(&output(sample, 0)).complete,
        "exit status 0 was accepted"
    );
    assert!(
        !parse(&Output {
            exit_status: None,
            ..output(sample, 1)
        })
        .complete,
        "a timeout was accepted"
    );

    for length in (0..sample.len()).filter(|length| sample.is_char_boundary(*length)) {
        let cut = parse(&output(&sample[..length], 1));
        assert!(
            !cut.complete || cut.cases.len() == whole.cases.len() || !cut.build_failures.is_empty(),
            "cut at {length}"
        );
    }
    for seed in 0..3000 {
        let (mut random, mut bytes) = (fastrand::Rng::with_seed(seed), sample.as_bytes().to_vec());
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len().max(1));
            match random.u8(..3) {
                0 => bytes.insert(at, random.u8(b' '..b'~')),
                1 => bytes.insert(at, random.u8(..)),
                _ => drop(bytes.drain(at..bytes.len().min(at + random.usize(..90)))),
            }
        }
        let garbled = parse(&output(&String::from_utf8_lossy(&bytes), 1));
        assert!(!garbled.complete || fails(&garbled), "seed {seed}");
    }
}
