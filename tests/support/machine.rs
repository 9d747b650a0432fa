//! Finds out what the machine that runs the tests has, and works with its programs and processes.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rustix::process::Pid;

/// The root folder of Patchproof's source tree.
pub const PROJECT_ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Returns `present`. If it is false, this reports the current test as skipped for want of `what`,
/// and the caller should return. In CI nothing may be missing, so the test fails instead.
pub fn require(what: &str, present: bool) -> bool {
    assert!(
        present || std::env::var_os("CI").is_none(),
        "{what} is missing"
    );
    if !present {
        record_skip(what);
    }
    present
}

/// Rust's test harness has no way to skip a running test, and counts it as passed. So the skip is
/// printed, and added to the list that `scripts/test` shows at its end.
fn record_skip(missing: &str) {
    let thread = std::thread::current();
    let test = thread.name().unwrap_or_default();
    let line = format!("{test}: {missing} is missing\n");

    // The harness hides what `eprint!` prints in a test that passes.
    let _ = write!(std::io::stderr(), "SKIPPED {line}");

    let list_path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("skipped.txt");
    let list = fs::File::options()
        .create(true)
        .append(true)
        .open(list_path);
    list.unwrap().write_all(line.as_bytes()).unwrap();
}

/// Returns the version of Landlock that the kernel has, or a negative number if it has none.
pub fn landlock_abi() -> i64 {
    const LANDLOCK_CREATE_RULESET_VERSION: u32 = 1;
    // SAFETY: With this flag the call only reports a version, and reads no memory.
    unsafe {
        libc::syscall(
            libc::SYS_landlock_create_ruleset,
            0usize,
            0usize,
            LANDLOCK_CREATE_RULESET_VERSION,
        )
    }
}

/// Returns the full path of something that `scripts/test` downloads. If it is missing, the test is
/// reported as skipped.
pub fn fetched_tool(path: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("tools")
        .join(path);
    let description = format!("{} (run scripts/test)", path.display());
    require(&description, path.exists()).then_some(path)
}

/// Returns the `PATH` for the commands that tests start. It names the folder of the real Python
/// interpreter, because a version manager's shim does not work once `HOME` is replaced.
pub fn search_path() -> &'static str {
    static PATH: LazyLock<String> = LazyLock::new(|| {
        let python = python_folder();
        let bwrap = folder_of_program("bwrap");
        let git = folder_of_program("git");
        format!("{python}:{bwrap}:{git}:/usr/bin:/bin")
    });
    &PATH
}

fn python_folder() -> String {
    // Prefer the distribution's build, which is optimised and starts in half the time.
    let check = "import ensurepip, sys; assert sys.version_info >= (3, 11)";
    if succeeds(Command::new("/usr/bin/python3").args(["-c", check])) {
        return "/usr/bin".into();
    }
    let print_folder = "import os, sys; print(os.path.dirname(os.path.realpath(sys.executable)))";
    stdout_of(Command::new("python3").args(["-c", print_folder]))
}

fn folder_of_program(name: &str) -> String {
    let line = format!("dirname \"$(command -v {name})\"");
    let lookup = Command::new("sh").args(["-c", &line]).output().unwrap();
    String::from_utf8(lookup.stdout).unwrap().trim().to_owned()
}

/// Returns whether a command starts and exits with 0.
pub fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|result| result.status.success())
}

/// Runs a command that must succeed, and returns its trimmed standard output.
#[track_caller]
pub fn stdout_of(command: &mut Command) -> String {
    let result = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&result.stderr);
    assert!(result.status.success(), "{command:?}: {stderr}");
    String::from_utf8_lossy(&result.stdout).trim().to_owned()
}

/// Runs git in `folder` with none of the user's or the system's settings, and returns what it
/// printed. It must succeed.
#[track_caller]
pub fn git(folder: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new("git");
    command
        .env_clear()
        .env("PATH", search_path())
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .current_dir(folder)
        .args(["-c", "user.name=Test"])
        .args(["-c", "user.email=test@example.org"])
        .args(["-c", "protocol.file.allow=always"])
        .args(arguments);
    stdout_of(&mut command)
}

/// Polls until `is_done` returns true. `what` completes the message "gave up waiting until ...".
#[track_caller]
pub fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    // This is generous, because its only job is to keep a broken build from hanging the suite.
    const WAIT_TIMEOUT: Duration = Duration::from_secs(120);
    const POLL_INTERVAL: Duration = Duration::from_millis(20);

    let started = Instant::now();
    while !is_done() {
        assert!(
            started.elapsed() < WAIT_TIMEOUT,
            "gave up waiting until {what}"
        );
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Returns a loopback port that is free at the moment, for a server that must know its address
/// before it starts.
pub fn free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port()
}

/// Returns a long duration for `sleep` that no other test uses, so that [`is_sleeping`] can find
/// the process.
pub fn unique_duration() -> String {
    format!("3000.{}", fastrand::u64(..))
}

/// Returns whether any process on the machine is running `sleep DURATION`.
pub fn is_sleeping(duration: &str) -> bool {
    let command_line = format!("sleep\0{duration}\0").into_bytes();
    let mut processes = fs::read_dir("/proc").unwrap().flatten();
    processes.any(|process| {
        fs::read(process.path().join("cmdline")).is_ok_and(|line| line == command_line)
    })
}

/// Returns the ids of the direct children of a process. There are none once it has ended.
pub fn child_processes(parent: &Child) -> Vec<Pid> {
    let Ok(threads) = fs::read_dir(format!("/proc/{}/task", parent.id())) else {
        return Vec::new();
    };
    // Linux lists each child under the thread that started it.
    let ids: String = threads
        .flatten()
        .filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    ids.split_whitespace()
        .filter_map(|id| Pid::from_raw(id.parse().ok()?))
        .collect()
}

/// Returns the path and contents of every regular file under `folder`. Links are not followed.
pub fn files_under(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().flatten() {
        let file_type = entry.file_type().unwrap();
        if file_type.is_dir() {
            files.extend(files_under(&entry.path()));
        } else if file_type.is_file() {
            files.insert(entry.path(), fs::read(entry.path()).unwrap());
        }
    }
    files
}

/// Returns the resident memory of a process, in MiB.
#[allow(dead_code, reason = "only the benchmarks use it")]
pub fn resident_mib(process: &Child) -> f64 {
    let status = fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
    let size = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))
        .unwrap();
    let kib: f64 = size.trim().trim_end_matches(" kB").parse().unwrap();
    kib / 1024.0
}
