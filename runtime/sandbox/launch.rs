//! The host's side of a command: starts its supervisor, collects output, and keeps the deadline.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::backend::Backend;
use super::container::OutputFilter;
use super::job::{Job, JobOutcome};
use super::output::OutputCollector;
use super::supervisor::SUPERVISOR_ARGUMENT;
use crate::network::Interrupt;

/// The deadline and the interrupt are checked at least this often, which is every 50 ms.
const POLL_INTERVAL: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 50_000_000,
};
/// A supervisor that is told to stop has this long to end the command's processes.
const STOP_TIMEOUT: Duration = Duration::from_secs(30);
const READ_BUFFER_BYTES: usize = 64 << 10;

/// Returns a path by which this program can be started again. On Linux the path stays valid even
/// if an upgrade replaces the file.
pub fn current_executable() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") {
        Ok("/proc/self/exe".into())
    } else {
        std::env::current_exe()
    }
}

/// Runs `job` under a new supervisor, and returns once that supervisor has exited.
pub fn run(backend: &Backend, job: &Job, interrupt: &Interrupt) -> Result<JobOutcome> {
    interrupt.check()?;
    let (mut output_reader, output_writer) = io::pipe()?;
    let mut supervisor = spawn_supervisor(output_writer)?;

    // Closing this pipe ends the command. The kernel also closes it if this process is killed.
    let mut control_pipe = supervisor.stdin.take();
    if let Some(pipe) = &mut control_pipe {
        let request = serde_json::to_string(&(backend, job))? + "\n";
        pipe.write_all(request.as_bytes())?;
    }

    let started_at = Instant::now();
    let mut stopped_at: Option<Instant> = None;
    let mut output = OutputCollector::new(job);
    let mut buffer = vec![0; READ_BUFFER_BYTES];
    let mut container_filter = matches!(backend, Backend::Container(_)).then(OutputFilter::default);
    loop {
        if let Some(stopped_at) = stopped_at {
            ensure!(
                stopped_at.elapsed() < STOP_TIMEOUT,
                "a command's processes could not be stopped"
            );
        } else if started_at.elapsed() >= job.timeout || interrupt.is_raised() {
            drop(control_pipe.take());
            stopped_at = Some(Instant::now());
        }

        if !wait_until_readable(&output_reader) {
            continue;
        }
        let length = output_reader.read(&mut buffer)?;
        if length == 0 {
            break;
        }
        match &mut container_filter {
            Some(filter) => filter.push(&buffer[..length], |bytes| output.push(bytes)),
            None => output.push(&buffer[..length]),
        }
    }

    // The supervisor exits with the command's status.
    let exit_code = supervisor
        .wait()?
        .code()
        .context("the sandbox's supervisor was killed")?;
    interrupt.check()?;

    let status = stopped_at.is_none().then_some(exit_code);
    if let Some(filter) = &container_filter {
        filter.check_engine(status)?;
    }
    Ok(JobOutcome {
        status,
        last_result_time: output.last_result_time,
        output: output.into_text(),
    })
}

/// Starts a supervisor whose standard output and standard error both go to `output`.
fn spawn_supervisor(output: PipeWriter) -> Result<Child> {
    #[expect(clippy::disallowed_methods, reason = "this is the sandbox")]
    let mut command = std::process::Command::new(current_executable()?);
    command
        .arg0("patchproof")
        .arg(SUPERVISOR_ARGUMENT)
        .env_clear()
        .current_dir("/")
        // The terminal's Ctrl-C does not reach a separate group, so the supervisor can clean up.
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(output.try_clone()?)
        .stderr(output)
        .spawn()
        .context("cannot start the sandbox's supervisor")
}

/// Waits for at most [`POLL_INTERVAL`], and returns whether `pipe` can be read without blocking.
fn wait_until_readable(pipe: &PipeReader) -> bool {
    let mut descriptors = [PollFd::new(pipe, PollFlags::IN)];
    poll(&mut descriptors, Some(&POLL_INTERVAL)).is_ok_and(|ready_count| ready_count > 0)
}
