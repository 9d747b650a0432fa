//! `patchproof verify`.

use anyhow::Result;

use super::arguments::Verify;
use super::process::Process;
use super::progress::Watcher;
use super::run::{connect, reference};
use super::terminal::Terminal;
use crate::commands::{self, Change, VerifyRequest};
use crate::config::Flags;
use crate::run::{Outcome, Session};

pub fn run(arguments: Verify, process: &Process, terminal: &mut Terminal) -> Result<Outcome> {
    let location = process.location(arguments.testing.path.as_deref());
    let flags = Flags {
        base: arguments.base,
        allow_new_deps: arguments.allow_new_deps,
        ..arguments.testing.into()
    };
    let mut settings = process.settings(flags, terminal)?;
    let change = match (arguments.head, arguments.patch) {
        (Some(revision), _) => Change::Revision(revision),
        (_, Some(file)) => Change::Patch(file),
        _ if arguments.words.is_empty() => Change::WorkingTree,
        _ => {
            let reference = reference(&arguments.words, arguments.repo.as_ref())?;
            connect(&reference, &mut settings, process, terminal)?;
            Change::PullRequest {
                repo: reference.repo,
                number: reference.number,
                comment: arguments.comment,
            }
        }
    };
    let request = VerifyRequest {
        change,
        location,
        hunks: arguments.hunks,
    };
    commands::verify(
        Session::new(
            &settings,
            &process.network,
            &Watcher::new(terminal, &process.network.interrupt),
        ),
        &request,
    )
}
