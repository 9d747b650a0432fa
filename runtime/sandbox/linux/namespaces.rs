//! The namespaces backend, which turns a job into arguments for bubblewrap.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{Seek, Write};
use std::os::fd::IntoRawFd;
use std::path::Path;

use anyhow::{Result, ensure};
use rustix::fs::{MemfdFlags, Mode, OFlags, memfd_create, open};

use super::seccomp;
use crate::sandbox::job::Job;
use crate::sandbox::system;

/// A command with no network gets this as its `/etc/hosts`.
const LOOPBACK_HOSTS: &[u8] = b"127.0.0.1 localhost\n::1 localhost\n";

/// Returns bubblewrap's arguments, up to and including the `--` that comes before the command.
///
/// The real options are in a file that the arguments point to, because they include the job's
/// variables. On the command line, other users could read those. In bubblewrap's environment,
/// `LD_PRELOAD` would run code outside the sandbox.
pub fn bubblewrap_arguments(job: &Job) -> Result<Vec<OsString>> {
    let options = sandbox_options(job)?.into_nul_terminated()?;
    let options_descriptor = inheritable_file(&options)?;
    Ok(vec![
        "--args".into(),
        options_descriptor.into(),
        "--".into(),
    ])
}

/// Lists the options that build the sandbox. Their order matters, because bubblewrap mounts in the
/// order given and a later mount covers an earlier one.
fn sandbox_options(job: &Job) -> Result<OptionList> {
    let mut options = OptionList::default();
    options.add(["--unshare-all", "--die-with-parent"]);
    options.add(["--cap-drop", "ALL"]);
    options.add(["--hostname", "localhost"]);
    let filter = seccomp::to_bytes(&seccomp::syscall_filter()?);
    options.add(["--seccomp", &inheritable_file(&filter)?]);

    // These mounts come first, because the job's folders may lie inside /tmp.
    options.add(["--proc", "/proc"]);
    options.add(["--dev", "/dev"]);
    options.add(["--tmpfs", "/tmp"]);
    // Root can write kernel settings even without any capability, so they are made read-only.
    options.add_mount("--ro-bind-try", Path::new("/proc/sys"));
    options.add_mount("--ro-bind-try", Path::new("/proc/sysrq-trigger"));

    if job.access.network {
        options.add(["--share-net"]);
    } else {
        options.add(["--file", &inheritable_file(LOOPBACK_HOSTS)?, "/etc/hosts"]);
    }

    for path in system::readable_paths(job.access.network) {
        options.add(system_path_option(&path));
    }
    for path in &job.access.readable {
        options.add_mount("--ro-bind", path);
    }
    for path in &job.access.writable {
        let folder = job.access.substitutes.get(path).unwrap_or(path);
        options.add(["--bind"]);
        options.add([folder, path]);
    }
    options.add(["--remount-ro", "/"]);

    options.add([OsStr::new("--chdir"), job.folder.as_os_str()]);
    for (name, value) in &job.variables {
        options.add(["--setenv", name, value]);
    }
    Ok(options)
}

/// Returns the option that makes a system `path` visible in the sandbox.
///
/// Bubblewrap reads the whole mount table after each mount, which is slow. So a link such as `/bin`
/// is recreated as a link, a file is copied, and only what remains is mounted.
fn system_path_option(path: &Path) -> [OsString; 3] {
    let root = Path::new("/");
    if let Ok(target) = path.read_link()
        && path.parent() == Some(root)
        && system::is_system_path(&root.join(&target))
    {
        return ["--symlink".into(), target.into(), path.into()];
    }

    if path.is_file()
        && let Ok(file) = open(path, OFlags::RDONLY, Mode::empty())
    {
        // The descriptor is left open for bubblewrap to inherit.
        let descriptor = file.into_raw_fd().to_string();
        return ["--file".into(), descriptor.into(), path.into()];
    }

    ["--ro-bind".into(), path.into(), path.into()]
}

/// Writes `contents` to a file in memory that stays open for bubblewrap to inherit, and returns the
/// number of its descriptor.
fn inheritable_file(contents: &[u8]) -> Result<String> {
    let mut file = File::from(memfd_create("patchproof", MemfdFlags::empty())?);
    file.write_all(contents)?;
    file.rewind()?;
    Ok(file.into_raw_fd().to_string())
}

/// Bubblewrap's options and their values, in order.
#[derive(Default)]
struct OptionList(Vec<OsString>);

impl OptionList {
    fn add(&mut self, words: impl IntoIterator<Item = impl Into<OsString>>) {
        self.0.extend(words.into_iter().map(Into::into));
    }

    /// Mounts the host's `path` at the same path in the sandbox.
    fn add_mount(&mut self, option: &str, path: &Path) {
        self.add([option]);
        self.add([path, path]);
    }

    /// Encodes the list as `--args` reads it. A NUL inside a word would start another option, so it
    /// is refused.
    fn into_nul_terminated(self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for word in &self.0 {
            let word = word.as_encoded_bytes();
            ensure!(!word.contains(&0), "a variable or a path holds a NUL");
            bytes.extend_from_slice(word);
            bytes.push(0);
        }
        Ok(bytes)
    }
}
