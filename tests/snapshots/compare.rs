//! Records what a command prints, masks what differs between runs, and compares it with a snapshot.

use std::path::Path;

use crate::support::World;

/// Each row has a pattern for text that differs between runs or machines, and its replacement.
const MASKS: [(&str, &str); 7] = [
    (r"\b\d{8}-\d{6}-[0-9a-f]{6}\b", "[RUN_ID]"),
    (r"\b\d+\.\d s\b", "[TIME] s"),
    (r"\b(at|pushed) [0-9a-f]{10}\b", "$1 [COMMIT]"),
    (r"\b([0-9a-f]{40}|[0-9a-f]{12})\b", "[ID]"),
    (r"\bpython \d[\d.]+", "python [VERSION]"),
    // A machine without user namespaces falls back to Landlock, and says so in a line of its own.
    (r"(?m)^  warning: Using the landlock sandbox .*\n", ""),
    (r"(sandbox:?) (namespaces|landlock)\b", "$1 [BACKEND]"),
];

/// Runs Patchproof in `folder`, and returns the command line, both streams and the exit status as
/// one text. An empty stream is left out.
#[track_caller]
pub fn transcript(world: &World, folder: &Path, arguments: &[&str]) -> String {
    let output = world.command(arguments).current_dir(folder).output();
    let ran = world.check_output(output.unwrap());

    let command_line = [&["patchproof"], arguments].concat().join(" ");
    let mut transcript = format!("$ {command_line}\n");
    for (name, text) in [("stderr", &ran.stderr), ("stdout", &ran.stdout)] {
        if !text.is_empty() {
            transcript += &format!("----- {name}\n{text}");
        }
    }
    transcript + &format!("----- exit status {}\n", ran.exit_code)
}

/// Asserts that `text`, once masked, is what `expected/NAME.snap` holds.
#[track_caller]
pub fn assert_matches_snapshot(world: &World, name: &str, text: &str) {
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path("expected");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);

    settings.add_filter(&regex::escape(world.root.to_str().unwrap()), "[TEMP]");
    settings.add_filter(r"127\.0\.0\.1:\d+", "127.0.0.1:[PORT]");
    for (pattern, replacement) in MASKS {
        settings.add_filter(pattern, replacement);
    }

    settings.bind(|| insta::assert_snapshot!(name, text));
}

/// Runs Patchproof in the user's clone, and compares its transcript with the snapshot `name`.
#[track_caller]
pub fn check_command(world: &World, name: &str, arguments: &[&str]) {
    let text = transcript(world, &world.clone, arguments);
    assert_matches_snapshot(world, name, &text);
}
