//! Starts the framework as the project's script does, without the script's other steps.

use patchproof_sdk::runner::{Helper, Project, Selection, Settings};
use patchproof_sdk::script::{helper, quote_all, selected_files};
use patchproof_sdk::{events, repo};

use crate::package::{Framework, Package};

/// Printed when the build before the tests fails.
pub const UNBUILT: &str = "patchproof: the build failed";
/// These make a run watch, stop early, rewrite snapshots or report elsewhere.
const UNWANTED: &str = "watch dev -w --watch --watchAll --coverage --bail -b -u --update --updateSnapshot --parallel --run --ci \
    --passWithNoTests --experimental-test-coverage";
const UNWANTED_WITH_VALUE: &str =
    "-R --reporter --reporters --outputFile --test-reporter --test-reporter-destination";
const COVERAGE_TOOLS: [&str; 2] = ["nyc", "c8"];

/// A shell line. For `node`, whose options must come before its files, pass those as `files`.
pub fn command(
    framework: &Framework,
    project: &Project,
    settings: &Settings,
    options: &str,
    files: &str,
) -> String {
    let package = Package::read(&project.root);
    let start = package.start(framework);
    let step = start
        .as_ref()
        .map_or(framework.commands[0], |start| start.step);
    let words: Vec<&str> = step.split_whitespace().collect();
    let (head, tail) = words.split_at(framework.ends_at(step).unwrap_or(words.len()));
    let covered = head.iter().position(|word| COVERAGE_TOOLS.contains(word));
    let head = covered.map_or(head.to_vec(), |tool| {
        [&head[..tool], &head[head.len() - 1..]].concat()
    });

    let (mut kept, mut rest) = (Vec::new(), tail.iter().peekable());
    while let Some(word) = rest.next() {
        let listed = |list: &str| {
            list.split_whitespace()
                .any(|flag| Some(flag) == word.split('=').next())
        };
        if listed(UNWANTED_WITH_VALUE) && !word.contains('=') {
            rest.next();
        } else if listed(UNWANTED) || listed(UNWANTED_WITH_VALUE) {
            // As in `--bail 1`. Left behind, the number would pick files.
            rest.next_if(|value| value.trim_end_matches('%').parse::<u32>().is_ok());
        } else {
            kept.push(*word);
        }
    }
    // Left to itself, mocha looks only at the top of `test`.
    if framework.package == "mocha"
        && start.is_none()
        && settings.arguments.is_empty()
        && !repo::has(&project.root, framework.settings)
    {
        kept.extend([
            "--recursive",
            if repo::has(&project.root, "test/unit/**") {
                "test/unit"
            } else {
                "test"
            },
        ]);
    }
    let (head, kept, arguments) = (
        head.join(" "),
        kept.join(" "),
        quote_all(&settings.arguments),
    );
    let run = match framework.package {
        "node:test" => format!("{head} {options} {arguments} {kept} {files}"),
        _ => format!("{head} {kept} {arguments} {options}"),
    };

    let mut steps = start.map(|start| start.earlier_steps).unwrap_or_default();
    steps.splice(
        ..0,
        package
            .script("pretest")
            .into_iter()
            .flat_map(|script| script.split("&&").map(str::trim)),
    );
    steps.retain(|step| {
        step.split_whitespace()
            .any(|word| ["build", "compile", "tsc"].contains(&word))
            && !step.contains("--noEmit")
    });
    if steps.is_empty()
        && package.script("build").is_some()
        && tests_import_build_output(&project.root)
    {
        steps.push("npm run build");
    }
    steps
        .iter()
        .map(|step| format!("{step} || {{ echo {UNBUILT}; exit 1; }}; "))
        .chain([run])
        .collect()
}

fn tests_import_build_output(root: &str) -> bool {
    let mut tests = repo::find(root, &["{test,tests,__tests__}/*.{js,cjs,mjs,ts}"]);
    tests.truncate(20);
    let tests = repo::texts(tests);
    ["dist", "lib", "build"].iter().any(|folder| {
        !repo::has(root, &format!("{folder}/**"))
            && tests
                .iter()
                .any(|(_, text)| text.contains(&format!("../{folder}/")))
    })
}

/// The selected files and folders that this tree has. If it has none, a name that matches nothing.
pub fn selected(project: &Project, selection: &Selection) -> Option<Vec<String>> {
    let mut files = selected_files(&project.root, selection)?;
    let all = repo::find(&project.root, &["**"]);
    files.retain(|file| {
        all.iter()
            .any(|path| path.starts_with(&patchproof_sdk::path::join(&project.root, file)))
    });
    Some(if files.is_empty() {
        vec!["no-such-test".into()]
    } else {
        files
    })
}

/// What a custom `reporter` needs beside it.
pub fn reporter_helpers(project: &Project, selection: &Selection, reporter: &str) -> Vec<Helper> {
    vec![
        helper("reporter.cjs", reporter),
        helper("report.cjs", include_str!("../helpers/report.cjs")),
        helper(
            "selection.json",
            &events::selection_json(&project.root, selection),
        ),
    ]
}
