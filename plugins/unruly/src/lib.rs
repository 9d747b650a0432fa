//! A runner for the host's tests. The repository's `unruly.txt` says how it misbehaves.

mod extractor;
mod tool;

use std::hint::black_box;
use std::time::Duration;

use patchproof_sdk::repo;
use patchproof_sdk::runner::{
    Change, Confidence, Guest, Helper, Invocation, Output, Places, Project, Report, Script,
    Selection, Settings, Setup, Split,
};

struct Unruly;
patchproof_sdk::export_runner!(Unruly);

fn order() -> String {
    repo::texts(vec!["unruly.txt".into()])
        .pop()
        .unwrap_or_default()
        .1
}

/// What WASI lets this plugin see.
fn surroundings() -> String {
    let (variables, folders) = (std::env::vars().count(), std::fs::read_dir("/").is_ok());
    let sockets = std::net::TcpListener::bind("127.0.0.1:0").is_ok();
    format!("variables={variables} folders={folders} sockets={sockets}")
}

impl Guest for Unruly {
    fn detect() -> Vec<Project> {
        let mut root = String::new();
        match order().split_once(' ').unwrap_or((&order(), "")) {
            ("loop", _) => while black_box(true) {},
            ("sleep", _) => std::thread::sleep(Duration::from_secs(3600)),
            ("trap", _) => panic!("unruly gave up"),
            ("hoard", mebibytes) => drop(black_box(vec![
                1u8;
                mebibytes.parse::<usize>().unwrap_or(0)
                    << 20
            ])),
            ("root", folder) => root = folder.into(),
            _ => {}
        }
        vec![Project {
            root,
            confidence: Confidence::Certain,
            reason: surroundings(),
            uses: vec![],
        }]
    }

    fn prepare(_: Project, _: Settings, _: Places) -> Setup {
        let mut script = Script {
            helpers: vec![],
            commands: vec![],
        };
        match order().split_once(' ') {
            Some(("helper", name)) => script.helpers.push(Helper {
                name: name.into(),
                contents: "planted".into(),
            }),
            Some(("setup", line)) => {
                script
                    .commands
                    .push(vec!["sh".into(), "-c".into(), line.into()])
            }
            _ => {}
        }
        Setup {
            script,
            ..Setup::default()
        }
    }

    fn classify(_: Project, _: Vec<Change>) -> Vec<Split> {
        Vec::new()
    }

    fn invoke(_: Project, _: Settings, _: Places, _: Selection) -> Invocation {
        Invocation {
            script: Script {
                helpers: vec![],
                commands: vec![],
            },
            reports: vec![],
            result_lines: None,
        }
    }

    fn parse(_: Project, _: Places, _: Selection, _: Output) -> Report {
        Report {
            cases: vec![],
            build_failures: vec![],
            complete: true,
        }
    }
}
