//! The host's side of a command: start its supervisor, gather output, and keep the deadline.

use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::output::Output;
use super::{Backend, Finished, Job, SUPERVISOR_ARGUMENT, container};
use crate::network::Interrupt;

const POLL_INTERVAL: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 50_000_000,
};
const TIME_TO_END: Duration = Duration::from_secs(30);

/// On Linux, by a name that still holds when the file has been replaced by an upgrade.
pub fn own_executable() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") {
        Ok("/proc/self/exe".into())
    } else {
        std::env::current_exe()
    }
}

pub fn run(backend: &Backend, job: &Job, interrupt: &Interrupt) -> Result<Finished> {
    interrupt.check()?;
    let (mut pipe, output) = io::pipe()?;
    #[expect(clippy::disallowed_methods, reason = "this is the sandbox")]
    let mut supervisor = std::process::Command::new(own_executable()?)
        .arg0("patchproof")
        .arg(SUPERVISOR_ARGUMENT)
        .env_clear()
        .current_dir("/")
        // Out of reach of the terminal's Ctrl-C, so that it lives to clean up.
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(output.try_clone()?)
        .stderr(output)
        .spawn()
        .context("cannot start the sandbox's supervisor")?;

    // Closing this pipe ends the command. That also happens if this process is killed.
    let mut lifeline = supervisor.stdin.take();
    if let Some(pipe) = &mut lifeline {
        pipe.write_all((serde_json::to_string(&(backend, job))? + "\n").as_bytes())?;
    }

    let (started, mut cut_at) = (Instant::now(), None);
    let (mut kept, mut buffer) = (Output::new(job), vec![0; 64 << 10]);
    let mut frame = matches!(backend, Backend::Container(_)).then(container::Frame::default);
    loop {
        if cut_at.is_none() && (started.elapsed() >= job.timeout || interrupt.is_raised()) {
            drop(lifeline.take());
            cut_at = Some(Instant::now());
        }
        ensure!(
            cut_at.is_none_or(|at| at.elapsed() < TIME_TO_END),
            "a command's processes could not be stopped"
        );
        if poll(
            &mut [PollFd::new(&pipe, PollFlags::IN)],
            Some(&POLL_INTERVAL),
        )
        .unwrap_or(0)
            > 0
        {
            match pipe.read(&mut buffer)? {
                0 => break,
                count => match &mut frame {
                    Some(frame) => frame.push(&buffer[..count], |bytes| kept.push(bytes)),
                    None => kept.push(&buffer[..count]),
                },
            }
        }
    }
    let status = supervisor
        .wait()?
        .code()
        .context("the sandbox's supervisor was killed")?;
    interrupt.check()?;
    let status = cut_at.is_none().then_some(status);
    frame.iter().try_for_each(|frame| frame.check(status))?;
    Ok(Finished {
        status,
        last_result_line: kept.last_result_line,
        output: kept.into_text(),
    })
}
