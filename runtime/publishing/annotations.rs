//! Points to the lines that the evidence is about: broken tests, new findings of the project's
//! checks, and surviving mutants.

use super::message_places::place_messages;
use crate::evidence::{self, Evidence, Finding};
use crate::github::{Annotation, AnnotationLevel};
use crate::secret::Redactor;
use crate::text;
use crate::workspace::Tree;

/// Each kind has its own limit, so that many of one do not crowd out the others.
const MAX_PER_KIND: usize = 50;
/// GitHub refuses a title of more than 255 characters.
const MAX_TITLE_BYTES: usize = 200;
const MAX_MESSAGE_BYTES: usize = 4000;

/// Returns the annotations for the files of `after`, with the broken tests first. A check's
/// findings are known only while the evidence has its measurement.
pub fn annotations(evidence: &Evidence, after: &Tree, redactor: &Redactor) -> Vec<Annotation> {
    let broken = evidence.broken.iter();
    let lost = evidence.lost.iter();
    let kinds = [
        Vec::from_iter(broken.map(|test| of_test("Broken", test))),
        Vec::from_iter(lost.map(|test| of_test("Lost", test))),
        of_checks(evidence, after),
        of_survivors(evidence),
    ];

    let mut annotations = Vec::new();
    for mut kind in kinds {
        kind.retain(|annotation| after.entry(&annotation.path).is_some());
        annotations.extend(kind.into_iter().take(MAX_PER_KIND));
    }
    for annotation in &mut annotations {
        annotation.title = text::first_line(&redactor.redact(&annotation.title), MAX_TITLE_BYTES);
        annotation.message =
            text::truncate(&redactor.redact(&annotation.message), MAX_MESSAGE_BYTES);
    }
    annotations
}

fn of_test(class: &str, test: &Finding) -> Annotation {
    // GitHub refuses an empty message, and a test need not give one.
    let messages = [&test.details, &test.cause];
    let message = messages.into_iter().find(|text| !text.trim().is_empty());
    Annotation {
        path: test.file.clone(),
        line: test.line.unwrap_or(1),
        level: AnnotationLevel::Failure,
        title: format!("{class} test: {}", test.id),
        message: message.unwrap_or(&test.id).clone(),
    }
}

fn of_checks(evidence: &Evidence, after: &Tree) -> Vec<Annotation> {
    let checks = evidence.measurement.iter().flat_map(|it| &it.checks);
    let mut annotations = Vec::new();
    for check in checks {
        let is_broken = evidence.broken.iter().any(|finding| {
            evidence::is_check(finding)
                && finding.name == check.name
                && finding.project == check.project
        });
        let level = if is_broken {
            AnnotationLevel::Failure
        } else {
            AnnotationLevel::Warning
        };

        let messages = evidence::new_check_messages(check);
        let is_file = |path: &str| after.entry(path).is_some();
        for placed in place_messages(&messages, &check.project, &is_file) {
            annotations.push(Annotation {
                path: placed.path,
                line: placed.line,
                level,
                title: format!("New finding of the check {}", check.name),
                message: placed.text,
            });
        }
    }
    annotations
}

fn of_survivors(evidence: &Evidence) -> Vec<Annotation> {
    let mutants = evidence.mutants.iter().flatten();
    mutants
        .filter(|mutant| !mutant.killed)
        .map(|mutant| Annotation {
            path: mutant.path.clone(),
            line: mutant.line,
            level: AnnotationLevel::Warning,
            title: "A mutant survives".into(),
            message: format!("The tests that ran miss this change: {}", mutant.change),
        })
        .collect()
}
