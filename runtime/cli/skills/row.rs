//! The result of a `skills` command, which has one row for each skill that it concerns.

use serde_json::{Value, json};

use crate::cli::terminal::{Terminal, Tone};

/// What a command has to say about one skill, both for people and for `--json`.
pub struct Row {
    pub text: String,
    pub json: Value,
}

pub fn print_rows(rows: &[Row], terminal: &Terminal) {
    if terminal.options.json {
        let skills: Vec<&Value> = rows.iter().map(|row| &row.json).collect();
        terminal.print_json(&json!({"skills": skills}));
    } else if rows.is_empty() {
        terminal.eprint(Tone::Plain, "No skills.");
    } else {
        let lines: Vec<&str> = rows.iter().map(|row| row.text.as_str()).collect();
        terminal.print(Tone::Plain, &lines.join("\n"));
    }
}
