//! The parts of the operating system that every command may read.
//!
//! They are listed one by one: all of `/etc` would expose keys, and all of `/usr` would expose
//! `/usr/src/app`, where containers keep their application and its `.env`.

use std::path::{Path, PathBuf};

pub const SYSTEM_PATH: [&str; 6] = [
    "/usr/local/sbin",
    "/usr/local/bin",
    "/usr/sbin",
    "/usr/bin",
    "/sbin",
    "/bin",
];

const PROGRAMS: [&str; 9] = [
    "bin", "sbin", "lib", "lib32", "lib64", "libx32", "libexec", "include", "share",
];
const SETTINGS: [&str; 22] = [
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
#[cfg(target_os = "linux")]
const NETWORK_SETTINGS: [&str; 3] = ["/etc/hosts", "/etc/resolv.conf", "/etc/gai.conf"];

fn always() -> impl Iterator<Item = PathBuf> {
    let programs = ["/", "/usr", "/usr/local"]
        .into_iter()
        .flat_map(|top| PROGRAMS.map(|name| Path::new(top).join(name)));
    programs
        .chain(SETTINGS.map(|name| Path::new("/etc").join(name)))
        .chain(["/sys/devices/system/cpu".into()])
}

/// Those that exist on this machine.
#[cfg(target_os = "linux")]
pub fn readable(network: bool) -> impl Iterator<Item = PathBuf> {
    always()
        .chain(
            NETWORK_SETTINGS
                .into_iter()
                .filter(move |_| network)
                .map(PathBuf::from),
        )
        .filter(|path| path.exists())
}

/// Whether every command can read `path`.
pub fn is_system(path: &Path) -> bool {
    always().any(|folder| path.starts_with(folder))
}
