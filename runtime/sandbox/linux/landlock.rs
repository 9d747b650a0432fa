//! The Landlock backend, for machines that forbid user namespaces. Landlock limits files, and
//! seccomp limits sockets.

use std::io;

use anyhow::{Result, ensure};
use landlock::{
    ABI, Access as _, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};
use seccompiler::BpfProgram;

use super::seccomp::{self, Sockets};
use crate::sandbox::{Access, system};

/// Older versions let a command truncate any of the user's files.
const OLDEST_ABI: u8 = 3;
/// The first that can tell a command's own Unix sockets from the host's. It is the newest we use.
const UNIX_SOCKETS_ABI: u8 = 9;
const DEVICES: [&str; 5] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
];

/// The newest version that the kernel has and `limit` allows.
pub fn usable_abi(limit: Option<u8>) -> Result<u8> {
    const REPORT_VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the call reads no memory and creates nothing.
    let kernel = unsafe {
        libc::syscall(
            libc::SYS_landlock_create_ruleset,
            0usize,
            0usize,
            REPORT_VERSION,
        )
    };
    let abi = u8::try_from(kernel)
        .unwrap_or(0)
        .min(limit.unwrap_or(u8::MAX))
        .min(UNIX_SOCKETS_ABI);
    ensure!(
        abi >= OLDEST_ABI,
        "version {OLDEST_ABI} is needed and {abi} is available"
    );
    Ok(abi)
}

pub struct Confinement {
    ruleset: RulesetCreated,
    filters: [BpfProgram; 2],
}

pub fn prepare(version: u8, allow_tcp: bool, access: &Access) -> Result<Confinement> {
    let abi = ABI::from(i32::from(version));
    let mut ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    ruleset = ruleset.handle_access(AccessFs::from_all(abi))?;
    if !Scope::from_all(abi).is_empty() {
        ruleset = ruleset.scope(Scope::from_all(abi))?;
    }
    let readable = system::readable(true)
        .chain(["/proc".into()])
        .chain(access.readable.iter().cloned());
    let own = AccessFs::from_all(abi) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
    // Semaphores live in /dev/shm, which is the host's, so it may be used but not listed.
    let by_name = AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate;
    let ruleset = ruleset
        .create()?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(abi)))?
        .add_rules(path_beneath_rules(&access.writable, own))?
        .add_rules(path_beneath_rules(DEVICES, by_name))?
        .add_rules(path_beneath_rules(
            ["/dev/shm"],
            by_name | AccessFs::MakeReg | AccessFs::RemoveFile,
        ))?;

    let sockets = Sockets {
        unix: version >= UNIX_SOCKETS_ABI,
        tcp: allow_tcp,
        network: access.network,
    };
    Ok(Confinement {
        ruleset,
        filters: [seccomp::kernel_filter()?, seccomp::socket_filter(&sockets)?],
    })
}

impl Confinement {
    /// Confines the calling process for good.
    pub fn enter(self) -> io::Result<()> {
        // Landlock also sets no_new_privs, so root does not get these back at exec.
        let none = CapabilitySet::empty();
        set_capabilities(
            None,
            CapabilitySets {
                effective: none,
                permitted: none,
                inheritable: none,
            },
        )?;
        self.ruleset.restrict_self().map_err(io::Error::other)?;
        self.filters
            .iter()
            .try_for_each(|filter| seccompiler::apply_filter(filter).map_err(io::Error::other))
    }
}
