//! Lists the parts of the operating system that every command may read.
//!
//! They are named one by one. All of `/etc` would expose keys, and all of `/usr` would expose
//! `/usr/src/app`, where containers keep their application and its `.env`.

use std::path::{Path, PathBuf};

/// These folders end every command's `PATH`.
pub const SYSTEM_PATH: [&str; 6] = [
    "/usr/local/sbin",
    "/usr/local/bin",
    "/usr/sbin",
    "/usr/bin",
    "/sbin",
    "/bin",
];

/// Each of these may hold any of [`PROGRAM_FOLDERS`].
const INSTALL_PREFIXES: [&str; 3] = ["/", "/usr", "/usr/local"];
const PROGRAM_FOLDERS: [&str; 9] = [
    "bin", "sbin", "lib", "lib32", "lib64", "libx32", "libexec", "include", "share",
];

/// These files and folders under `/etc` are needed by ordinary programs and hold no secrets.
const ETC_ENTRIES: [&str; 22] = [
    "alternatives",
    "ld.so.cache",
    "ld.so.conf",
    "ld.so.conf.d",
    "passwd",
    "group",
    "nsswitch.conf",
    "localtime",
    "timezone",
    "os-release",
    "debian_version",
    "mime.types",
    "protocols",
    "services",
    "fonts",
    "terminfo",
    "ssl/certs",
    "ssl/cert.pem",
    "ssl/openssl.cnf",
    "ca-certificates",
    "pki/tls/certs",
    "pki/ca-trust",
];

/// Programs read this folder to count the processors.
const CPU_FOLDER: &str = "/sys/devices/system/cpu";

/// A command needs these files to resolve host names.
#[cfg(target_os = "linux")]
const RESOLVER_FILES: [&str; 3] = ["/etc/hosts", "/etc/resolv.conf", "/etc/gai.conf"];

/// Lists the paths that every command may read, whether or not they exist.
fn system_paths() -> impl Iterator<Item = PathBuf> {
    let program_folders = INSTALL_PREFIXES
        .into_iter()
        .flat_map(|prefix| PROGRAM_FOLDERS.map(|name| Path::new(prefix).join(name)));
    let etc_entries = ETC_ENTRIES.map(|name| Path::new("/etc").join(name));

    program_folders
        .chain(etc_entries)
        .chain([CPU_FOLDER.into()])
}

/// Lists the system paths that exist here, with the resolver's files if `with_resolver` is set.
#[cfg(target_os = "linux")]
pub fn readable_paths(with_resolver: bool) -> impl Iterator<Item = PathBuf> {
    let resolver_files: &[&str] = if with_resolver { &RESOLVER_FILES } else { &[] };

    system_paths()
        .chain(resolver_files.iter().map(PathBuf::from))
        .filter(|path| path.exists())
}

/// Whether `path` is part of the system, so that every command can read it.
pub fn is_system_path(path: &Path) -> bool {
    system_paths().any(|system_path| path.starts_with(system_path))
}
