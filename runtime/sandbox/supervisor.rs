//! The process between the host and a command. It reads its orders from standard input, and ends
//! every descendant when the command exits or that input closes.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result};
use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitOptions};

use super::{Backend, Job, landlock, namespaces};

pub const SUPERVISOR_ARGUMENT: &str = "__supervise";
const COULD_NOT_START: u8 = 127;

pub fn supervise() -> ExitCode {
    ExitCode::from(run().unwrap_or_else(|error| {
        // This stream is the command's output, not the user's terminal.
        let _ = writeln!(io::stderr(), "{error:#}");
        COULD_NOT_START
    }))
}

fn run() -> Result<u8> {
    let mut orders = String::new();
    io::stdin().read_line(&mut orders)?;
    let (backend, job): (Backend, Job) = serde_json::from_str(&orders)?;
    // Orphans, even those that left their session, then become this process's children.
    process::set_child_subreaper(Some(process::getpid()))?;
    withhold_inherited_files()?;

    let (program, arguments) = job.command.split_first().context("the command is empty")?;
    let mut command = match &backend {
        Backend::Namespaces { bubblewrap } => {
            let mut command = bare_command(bubblewrap);
            command.args(namespaces::arguments(&job)?).arg(program);
            command
        }
        Backend::Landlock { .. } | Backend::None => {
            let mut command = bare_command(program);
            command.current_dir(&job.folder).envs(&job.variables);
            command
        }
    };
    command.args(arguments);
    let mut confinement = match backend {
        Backend::Landlock { abi, allow_tcp } => Some(landlock::prepare(abi, allow_tcp, &job.access)?),
        Backend::Namespaces { .. } | Backend::None => None,
    };
    // SAFETY: this process has one thread until the child is running, so the child may allocate.
    unsafe {
        command.pre_exec(move || {
            process::setsid()?;
            confinement.take().map_or(Ok(()), landlock::Confinement::enter)
        });
    }
    let child = Pid::from_child(&command.spawn().with_context(|| format!("cannot start {program}"))?);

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
    let code = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
    Ok(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(u8::MAX))
}

#[expect(clippy::disallowed_methods, reason = "this is the sandbox")]
fn bare_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().stdin(Stdio::null());
    command
}

/// Whatever started Patchproof may have left it open files or sockets.
fn withhold_inherited_files() -> io::Result<()> {
    for entry in std::fs::read_dir("/proc/self/fd")? {
        if let Some(number) = entry?.file_name().to_str().and_then(|name| name.parse().ok()).filter(|n| *n > 2) {
            // SAFETY: this only sets a flag, and fails harmlessly on a closed descriptor.
            unsafe { libc::fcntl(number, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
    }
    Ok(())
}

/// Killing a child hands its own children to us, so go on until none is left.
fn end_descendants() -> Result<()> {
    loop {
        match process::wait(WaitOptions::NOHANG) {
            Err(Errno::CHILD) => return Ok(()),
            Ok(Some(_)) => continue,
            Ok(None) | Err(_) => {}
        }
        for child in children()? {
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
        (String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(1)? == own).then_some(id)
    };
    Ok(std::fs::read_dir("/proc")?.flatten().filter_map(child).collect())
}
