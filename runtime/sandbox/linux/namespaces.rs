//! The namespaces backend: bubblewrap's arguments for a job.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Seek, Write};
use std::os::fd::IntoRawFd;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rustix::fs::{MemfdFlags, Mode, OFlags, memfd_create, open};

use super::seccomp;
use crate::sandbox::{Job, system};

const HOSTS: &[u8] = b"127.0.0.1 localhost\n::1 localhost\n";

/// Everything up to and including the `--` before the command. Variables travel in a file: on the
/// command line other users would see them, and in bubblewrap's own environment `LD_PRELOAD` would
/// run code outside the sandbox.
pub fn arguments(job: &Job) -> Result<Vec<OsString>> {
    let words = |words: &[&str]| words.iter().map(OsString::from).collect::<Vec<_>>();
    let mount = |kind: &str, path: &Path| [kind.into(), path.into(), path.into()];

    let mut list = words(&[
        "--unshare-all",
        "--die-with-parent",
        "--cap-drop",
        "ALL",
        "--hostname",
        "localhost",
    ]);
    list.extend(words(&[
        "--seccomp",
        &inherited_file(&seccomp::to_bytes(&seccomp::kernel_filter()?))?,
    ]));
    // These come first, because the folders below may lie inside /tmp.
    list.extend(words(&[
        "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp",
    ]));
    // Root may write kernel settings without any capability.
    list.extend(mount("--ro-bind-try", Path::new("/proc/sys")));
    list.extend(mount("--ro-bind-try", Path::new("/proc/sysrq-trigger")));
    if job.access.network {
        list.push("--share-net".into());
    } else {
        list.extend(words(&["--file", &inherited_file(HOSTS)?, "/etc/hosts"]));
    }
    list.extend(system::readable(job.access.network).flat_map(showing));
    list.extend(
        job.access
            .readable
            .iter()
            .flat_map(|path| mount("--ro-bind", path)),
    );
    list.extend(
        job.access
            .writable
            .iter()
            .flat_map(|path| mount("--bind", path)),
    );
    list.extend([
        "--remount-ro".into(),
        "/".into(),
        "--chdir".into(),
        job.folder.clone().into(),
    ]);
    list.extend(
        job.variables
            .iter()
            .flat_map(|(name, value)| words(&["--setenv", name, value])),
    );

    let list: Vec<&[u8]> = list.iter().map(|word| word.as_encoded_bytes()).collect();
    ensure!(
        !list.iter().any(|word| word.contains(&0)),
        "a variable or a path holds a NUL"
    );
    let terminated: Vec<u8> = list
        .iter()
        .flat_map(|word| word.iter().chain(&[0]))
        .copied()
        .collect();
    Ok(words(&["--args", &inherited_file(&terminated)?, "--"]))
}

/// Bubblewrap reads the whole mount table after each mount, so files are copied and `/bin` stays a link.
fn showing(path: PathBuf) -> [OsString; 3] {
    let is_at_top = path.parent() == Some(Path::new("/"));
    let link = path
        .read_link()
        .ok()
        .filter(|target| is_at_top && system::is_system(&Path::new("/").join(target)));
    let file = || {
        path.is_file()
            .then(|| open(&path, OFlags::RDONLY, Mode::empty()).ok())
            .flatten()
    };
    let (kind, source) = if let Some(target) = link {
        ("--symlink", target.into())
    } else if let Some(file) = file() {
        ("--file", file.into_raw_fd().to_string().into())
    } else {
        ("--ro-bind", path.clone().into())
    };
    [kind.into(), source, path.into()]
}

/// The number of a descriptor that holds `contents` and stays open for bubblewrap to read.
fn inherited_file(contents: &[u8]) -> Result<String> {
    let mut file = File::from(memfd_create("patchproof", MemfdFlags::empty())?);
    file.write_all(contents)?;
    file.rewind()?;
    Ok(file.into_raw_fd().to_string())
}
