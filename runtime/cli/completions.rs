//! `patchproof completions`: prints the script that completes commands and flags in a shell.

use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;

use super::arguments::Arguments;
use super::terminal::{Terminal, Tone};

pub fn run(shell: Shell, terminal: &Terminal) -> ExitCode {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "patchproof", &mut script);
    let script = String::from_utf8_lossy(&script);

    if terminal.options.json {
        terminal.print_json(&json!({"script": script}));
    } else {
        terminal.print(Tone::Plain, &script);
    }
    ExitCode::SUCCESS
}
