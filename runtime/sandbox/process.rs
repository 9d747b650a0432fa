//! Starts and watches child processes in the way that every kind of supervising shares.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::process::{Command, Stdio};

use rustix::process::{Resource, getrlimit};

/// Shells report a process that a signal killed as this number plus the signal's.
const SIGNAL_STATUS_BASE: i32 = 128;

/// Makes a command that inherits neither variables nor standard input.
#[expect(clippy::disallowed_methods, reason = "this is the sandbox")]
pub fn bare_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().stdin(Stdio::null());
    command
}

/// Returns the limit in bytes that `ulimit -v` has put on this process, and so on its children.
pub fn address_space_limit() -> Option<u64> {
    getrlimit(Resource::As).current
}

/// Blocks until the host closes the supervisor's standard input, which means that the command must
/// be stopped. The host writes nothing after its request, so any result of the read counts.
pub fn wait_for_stop_request() {
    let _ = io::stdin().read(&mut [0]);
}

/// Combines a process's exit `code` and the `signal` that killed it into one status, as shells do.
pub fn shell_status(code: Option<i32>, signal: Option<i32>) -> Option<i32> {
    code.or(signal.map(|signal| SIGNAL_STATUS_BASE + signal))
}
