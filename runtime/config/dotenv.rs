//! Reads a `.env` file, which Patchproof may share with an application.

use std::path::Path;

use anyhow::Result;

use crate::failure::FailureKind;
use crate::input;
use crate::workspace::Checkout;

/// The contents of a `.env` file.
#[derive(Default)]
pub struct Dotenv {
    /// These are the names, in capitals, and their values. A later one overrides an earlier one.
    pub assignments: Vec<(String, String)>,
    pub warnings: Vec<String>,
}

impl Dotenv {
    /// Reads the `.env` in `folder`. It counts as empty if it is missing or git tracks it.
    ///
    /// A line that does not parse is skipped, unless it would have set one of `known_names`.
    pub fn read(folder: &Path, known_names: &[String]) -> Result<Self> {
        let path = folder.join(".env");
        if !path.is_file() {
            return Ok(Self::default());
        }
        if let Some(reason) = reason_to_distrust(folder, &path) {
            let warning = format!("The .env here is not read: {reason}.");
            return Ok(Self {
                assignments: Vec::new(),
                warnings: vec![warning],
            });
        }

        let bytes = input::read(&path, input::MAX_TEXT_BYTES)
            .map_err(|error| unusable_file(&path, &error.to_string()))?;
        // Another program's line may be in any encoding.
        let (text, _) = input::decode_leniently(&bytes);
        let assignments = parse_assignments(&text, known_names);
        let warnings = check_lines(&path, &text, &assignments, known_names)?;
        Ok(Self {
            assignments,
            warnings,
        })
    }
}

/// A file is not trusted if git tracks it, or if the repository around it cannot be read.
fn reason_to_distrust(folder: &Path, path: &Path) -> Option<&'static str> {
    let is_tracked = Checkout::discover(folder)
        .transpose()?
        .and_then(|checkout| checkout.is_tracked(path));
    match is_tracked {
        Ok(false) => None,
        Ok(true) => Some("git tracks it, so anyone with a commit could have written it"),
        Err(_) => Some(
            "git may track it, and Patchproof cannot look that up in this clone, \
             as with a split or sparse index. Set its variables in your shell instead",
        ),
    }
}

fn parse_assignments(text: &str, known_names: &[String]) -> Vec<(String, String)> {
    let parsed_lines = dotenvy::from_read_iter(text.as_bytes());
    let mut assignments: Vec<(String, String)> = parsed_lines.flatten().collect();
    // A name that was written in capitals goes last, so that it overrides other spellings.
    assignments.sort_by_key(|(name, _)| known_names.contains(name));
    for (name, _) in &mut assignments {
        name.make_ascii_uppercase();
    }
    assignments
}

/// Looks for lines that were meant to set a known variable and did not. One that does not parse is
/// an error. A misspelt name only gets a warning, because it may be another program's.
fn check_lines(
    path: &Path,
    text: &str,
    assignments: &[(String, String)],
    known_names: &[String],
) -> Result<Vec<String>> {
    let is_set = |name: &str| assignments.iter().any(|(assigned, _)| assigned == name);

    let mut warnings = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let name = name_on_line(line);
        let Some(meant) = input::closest_name(&name, known_names.iter().map(String::as_str)) else {
            continue;
        };
        if is_set(meant) {
            continue;
        }
        if meant == name {
            let problem =
                format!("line {number}: {name} does not parse, or a quote above it is left open");
            return Err(unusable_file(path, &problem));
        }
        if is_set(&name) {
            warnings.push(format!(
                "{}, line {number}: {name} is not read; did you mean {meant}?",
                path.display()
            ));
        }
    }
    Ok(warnings)
}

/// Returns, in capitals, the name that `line` seems to set, even if the line does not parse.
fn name_on_line(line: &str) -> String {
    let before_value = line.split(['=', ':']).next().unwrap_or_default();
    let in_capitals = before_value.trim().to_ascii_uppercase();
    in_capitals.trim_start_matches("EXPORT ").trim().to_owned()
}

fn unusable_file(path: &Path, problem: &str) -> anyhow::Error {
    FailureKind::Usage.error(
        format!("cannot use {}: {problem}", path.display()),
        "Write it as lines of NAME=value.",
    )
}
