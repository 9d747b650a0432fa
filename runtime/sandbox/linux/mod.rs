//! The backends that are Linux's own, and ending a command's whole process tree there.

mod landlock;
mod namespaces;
mod seccomp;

use std::io::{self, Read};
use std::os::unix::process::CommandExt;

use anyhow::{Context, Result};
pub use landlock::usable_abi as usable_landlock_abi;
use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitOptions};
pub use seccomp::is_refusal;

use super::supervisor::bare_command;
use super::{Backend, Job};

/// Gives the command's exit status, once all its descendants have ended.
pub fn attend(backend: &Backend, job: &Job) -> Result<Option<i32>> {
    // Orphans, even those that left their session, then become this process's children.
    process::set_child_subreaper(Some(process::getpid()))?;

    let (program, arguments) = job.command.split_first().context("the command is empty")?;
    let mut command = match backend {
        Backend::Namespaces { bubblewrap } => {
            let mut command = bare_command(bubblewrap);
            command.args(namespaces::arguments(job)?).arg(program);
            command
        }
        _ => {
            let mut command = bare_command(program);
            command.current_dir(&job.folder).envs(&job.variables);
            command
        }
    };
    command.args(arguments);
    let mut confinement = match *backend {
        Backend::Landlock { abi, allow_tcp } => {
            Some(landlock::prepare(abi, allow_tcp, &job.access)?)
        }
        _ => None,
    };
    // SAFETY: this process has one thread until the child is running, so the child may allocate.
    unsafe {
        command.pre_exec(move || {
            process::setsid()?;
            confinement
                .take()
                .map_or(Ok(()), landlock::Confinement::enter)
        });
    }
    let child = Pid::from_child(
        &command
            .spawn()
            .with_context(|| format!("cannot start {program}"))?,
    );

    std::thread::spawn(move || {
        let _ = io::stdin().read(&mut [0]);
        let _ = process::kill_process(child, Signal::KILL);
    });
    let status = loop {
        match process::wait(WaitOptions::empty()) {
            Ok(Some((ended, status))) if ended == child => break status,
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
    };
    end_descendants()?;
    Ok(status
        .exit_status()
        .or(status.terminating_signal().map(|signal| 128 + signal)))
}

/// Killing a child hands its own children to us, so go on until none is left.
fn end_descendants() -> Result<()> {
    let mut has_waited = false;
    loop {
        match process::wait(WaitOptions::NOHANG) {
            Err(Errno::CHILD) => return Ok(()),
            Ok(Some(_)) => continue,
            Ok(None) | Err(_) => {}
        }
        // Bubblewrap's own last process ends within a moment, which saves a search.
        for child in if std::mem::replace(&mut has_waited, true) {
            children()?
        } else {
            Vec::new()
        } {
            // Its group dies with it, which outruns a process that forks in a loop.
            let _ = process::kill_process_group(child, Signal::KILL);
            let _ = process::kill_process(child, Signal::KILL);
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}

fn children() -> io::Result<Vec<Pid>> {
    let own = std::process::id().to_string();
    let child = |entry: std::fs::DirEntry| {
        let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        // "pid (name) state parent ...", where the name may hold any bytes.
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        (String::from_utf8_lossy(&stat)
            .rsplit_once(") ")?
            .1
            .split(' ')
            .nth(1)?
            == own)
            .then_some(id)
    };
    Ok(std::fs::read_dir("/proc")?
        .flatten()
        .filter_map(child)
        .collect())
}
