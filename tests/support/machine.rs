//! What this machine has. Something missing is a named skip, and in CI a failure.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

pub fn require(what: &str, present: bool) -> bool {
    assert!(
        present || std::env::var_os("CI").is_none(),
        "{what} is missing"
    );
    if !present {
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        // Past the harness's capture, so that it shows.
        let _ = writeln!(std::io::stderr(), "SKIPPED {test}: {what} is missing");
    }
    present
}

pub fn has_sandbox(backend: &str) -> bool {
    let works = if backend == "namespaces" {
        Command::new("bwrap")
            .args(["--unshare-all", "--ro-bind", "/", "/", "true"])
            .status()
            .is_ok_and(|s| s.success())
    } else if backend == "container" {
        super::container::image().is_some()
    } else {
        landlock_abi() >= 3
    };
    require(&format!("the {backend} sandbox"), works)
}

pub fn landlock_abi() -> i64 {
    // SAFETY: with this flag the call only reports a version.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, 1u32) }
}

/// Something that `scripts/test` fetched.
pub fn fetched(path: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("tools")
        .join(path);
    require(
        &format!("{} (run scripts/test)", path.display()),
        path.exists(),
    )
    .then_some(path)
}

/// The real interpreter's folder, then the system's: a version manager's shim needs the real home.
pub fn path() -> &'static str {
    static PATH: LazyLock<String> = LazyLock::new(|| {
        let code = "import os, sys; print(os.path.dirname(os.path.realpath(sys.executable)))";
        // A distribution's build is optimised, and starts in half the time.
        let check = "import ensurepip, sys; assert sys.version_info >= (3, 11)";
        let system = Command::new("/usr/bin/python3")
            .args(["-c", check])
            .output()
            .is_ok_and(|done| done.status.success());
        let python = if system {
            "/usr/bin".into()
        } else {
            output(Command::new("python3").args(["-c", code]))
        };
        let others = ["bwrap", "git"].map(|name| {
            let found = Command::new("sh")
                .args(["-c", &format!("dirname \"$(command -v {name})\"")])
                .output()
                .unwrap();
            String::from_utf8(found.stdout).unwrap().trim().to_owned()
        });
        format!("{python}:{}:/usr/bin:/bin", others.join(":"))
    });
    &PATH
}

/// The trimmed standard output of a command that must succeed.
#[track_caller]
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

/// Git, with none of this machine's settings.
#[track_caller]
pub fn git(folder: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new("git");
    command
        .env_clear()
        .env("PATH", path())
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .current_dir(folder);
    command.args([
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.org",
        "-c",
        "protocol.file.allow=always",
    ]);
    output(command.args(arguments))
}

/// The deadline only keeps a broken build from hanging the suite.
#[track_caller]
pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !done() {
        assert!(
            started.elapsed() < Duration::from_secs(120),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A number of seconds to `sleep` for that no other test uses, so that the process can be found.
pub fn unique_duration() -> String {
    format!("3000.{}", fastrand::u64(..))
}

pub fn is_sleeping(duration: &str) -> bool {
    let wanted = format!("sleep\0{duration}\0").into_bytes();
    std::fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .any(|entry| std::fs::read(entry.path().join("cmdline")).is_ok_and(|line| line == wanted))
}

/// Every regular file under `folder`, with its contents.
pub fn files_under(folder: &Path) -> std::collections::BTreeMap<PathBuf, Vec<u8>> {
    let mut files = std::collections::BTreeMap::new();
    for entry in std::fs::read_dir(folder).unwrap().flatten() {
        match entry.file_type().unwrap() {
            kind if kind.is_dir() => files.extend(files_under(&entry.path())),
            kind if kind.is_file() => {
                drop(files.insert(entry.path(), std::fs::read(entry.path()).unwrap()))
            }
            _ => {}
        }
    }
    files
}

#[allow(dead_code, reason = "it is for the benchmarks")]
pub fn resident_mib(process: &std::process::Child) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))
        .unwrap();
    line.trim().trim_end_matches(" kB").parse::<f64>().unwrap() / 1024.0
}
