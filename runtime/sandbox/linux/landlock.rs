//! The Landlock backend, for machines that forbid user namespaces. Landlock limits a command's
//! files, and seccomp limits its sockets.

use std::io;

use anyhow::{Result, ensure};
use landlock::{
    ABI, Access as _, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};
use seccompiler::BpfProgram;

use super::seccomp::{self, AllowedSockets};
use crate::sandbox::job::Access;
use crate::sandbox::system;

/// Older versions of Landlock let a command truncate any of the user's files.
const MIN_ABI: u8 = 3;
/// This is the first version that can tell a command's Unix sockets from the host's.
const UNIX_SOCKETS_ABI: u8 = 9;
/// No feature of a newer version is used.
const MAX_ABI: u8 = UNIX_SOCKETS_ABI;

/// Every command may read and write these devices.
const DEVICES: [&str; 5] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
];

/// Returns the newest Landlock version that the kernel has, up to the user's `max_abi`. Fails if
/// that version is too old to be safe.
pub fn usable_landlock_abi(max_abi: Option<u8>) -> Result<u8> {
    let abi = kernel_abi().min(max_abi.unwrap_or(u8::MAX)).min(MAX_ABI);
    ensure!(
        abi >= MIN_ABI,
        "version {MIN_ABI} is needed and {abi} is available"
    );
    Ok(abi)
}

/// Returns the kernel's Landlock version, or 0 if it has none.
fn kernel_abi() -> u8 {
    const LANDLOCK_CREATE_RULESET_VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the call reads no memory and creates nothing.
    let version = unsafe {
        libc::syscall(
            libc::SYS_landlock_create_ruleset,
            0usize,
            0usize,
            LANDLOCK_CREATE_RULESET_VERSION,
        )
    };
    u8::try_from(version).unwrap_or(0)
}

/// The Landlock rules and seccomp filters for one command. The supervisor prepares them, and its
/// child enters them between `fork` and `exec`.
pub struct Confinement {
    ruleset: RulesetCreated,
    filters: [BpfProgram; 2],
}

impl Confinement {
    /// Builds the rules and filters that permit `access`, without applying them.
    pub fn prepare(abi: u8, allow_tcp: bool, access: &Access) -> Result<Self> {
        let ruleset = create_ruleset(ABI::from(i32::from(abi)), access)?;
        let allowed_sockets = AllowedSockets {
            unix: abi >= UNIX_SOCKETS_ABI,
            tcp: allow_tcp,
            network: access.network,
        };
        let filters = [
            seccomp::syscall_filter()?,
            seccomp::socket_filter(&allowed_sockets)?,
        ];
        Ok(Self { ruleset, filters })
    }

    /// Confines the calling process and all its future children. This cannot be undone.
    pub fn enter(self) -> io::Result<()> {
        // Landlock also sets no_new_privs, so root does not get its capabilities back at exec.
        let no_capabilities = CapabilitySets {
            effective: CapabilitySet::empty(),
            permitted: CapabilitySet::empty(),
            inheritable: CapabilitySet::empty(),
        };
        set_capabilities(None, no_capabilities)?;

        self.ruleset.restrict_self().map_err(io::Error::other)?;
        for filter in &self.filters {
            seccompiler::apply_filter(filter).map_err(io::Error::other)?;
        }
        Ok(())
    }
}

/// Creates rules that deny all that this `abi` can deny, except for the system and `access`.
fn create_ruleset(abi: ABI, access: &Access) -> Result<RulesetCreated> {
    // Without the hard requirement, the crate would silently drop rules that the kernel lacks.
    let mut ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(abi))?;
    let scopes = Scope::from_all(abi);
    if !scopes.is_empty() {
        ruleset = ruleset.scope(scopes)?;
    }

    let readable_paths = system::readable_paths(true)
        .chain(["/proc".into()])
        .chain(access.readable.iter().cloned());
    let read_rights = AccessFs::from_read(abi);
    let write_rights = AccessFs::from_all(abi) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
    let device_rights = AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate;
    // Semaphores live in /dev/shm. It is shared with the host, so it may be used but not listed.
    let shared_memory_rights = device_rights | AccessFs::MakeReg | AccessFs::RemoveFile;

    Ok(ruleset
        .create()?
        .add_rules(path_beneath_rules(readable_paths, read_rights))?
        .add_rules(path_beneath_rules(&access.writable, write_rights))?
        .add_rules(path_beneath_rules(DEVICES, device_rights))?
        .add_rules(path_beneath_rules(["/dev/shm"], shared_memory_rights))?)
}
