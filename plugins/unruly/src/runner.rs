//! The misbehaving runner. The repository's `unruly.txt` says what `detect` or `prepare` does.

use std::hint::black_box;
use std::time::Duration;

use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Script, Selection,
    Settings, Setup, Split,
};
use patchproof_sdk::script::{helper, shell};

use crate::instruction::{read_instruction, split_instruction};

const LONGER_THAN_ANY_TIMEOUT: Duration = Duration::from_secs(3600);
const BYTES_PER_MEBIBYTE: usize = 1 << 20;

struct UnrulyRunner;
patchproof_sdk::export_runner!(UnrulyRunner);

impl Guest for UnrulyRunner {
    fn detect() -> Vec<Project> {
        let mut root = String::new();
        match split_instruction(&read_instruction()) {
            ("loop", _) => while black_box(true) {},
            ("sleep", _) => std::thread::sleep(LONGER_THAN_ANY_TIMEOUT),
            ("trap", _) => panic!("unruly gave up"),
            ("hoard", mebibytes) => allocate(mebibytes.parse().unwrap_or(0)),
            ("root", folder) => root = folder.into(),
            _ => {}
        }
        vec![Project {
            root,
            confidence: Confidence::Certain,
            reason: describe_wasi_access(),
            uses: Vec::new(),
        }]
    }

    fn prepare(_: Project, _: Settings, _: Places) -> Setup {
        let mut setup = Setup::default();
        match read_instruction().split_once(' ') {
            Some(("helper", name)) => setup.script.helpers.push(helper(name, "planted")),
            Some(("setup", line)) => setup.script.commands.push(shell(line)),
            _ => {}
        }
        setup
    }

    /// Breaks the contract, which asks for one answer for each change.
    fn classify(_: Project, _: Vec<Change>) -> Vec<Split> {
        Vec::new()
    }

    fn invoke(_: Project, _: Settings, _: Places, _: Selection) -> Invocation {
        Invocation {
            script: Script {
                helpers: Vec::new(),
                commands: Vec::new(),
            },
            reports: Vec::new(),
            result_lines: None,
        }
    }

    /// Breaks the contract by calling every report complete, even that of a timeout.
    fn parse(_: Project, _: Places, _: Selection, _: Output) -> Report {
        Report {
            cases: Vec::new(),
            build_failures: Vec::new(),
            complete: true,
        }
    }
}

fn allocate(mebibytes: usize) {
    // Without `black_box`, the optimiser would remove the unused allocation.
    black_box(vec![1u8; mebibytes * BYTES_PER_MEBIBYTE]);
}

/// Describes what WASI lets this plugin reach. The host should give it nothing.
fn describe_wasi_access() -> String {
    let variable_count = std::env::vars().count();
    let has_folders = std::fs::read_dir("/").is_ok();
    let has_sockets = std::net::TcpListener::bind("127.0.0.1:0").is_ok();
    format!("variables={variable_count} folders={has_folders} sockets={has_sockets}")
}
