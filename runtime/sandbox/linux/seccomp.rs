//! Builds the seccomp filters, which refuse the system calls that commands may not make.

use std::collections::BTreeMap;

use anyhow::Result;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// On x86-64, every system call has a second number with this bit set, for the x32 ABI.
const X32_SYSCALL_BIT: i64 = 0x4000_0000;

/// `socket` and `socketpair` both take the address family first and the type second.
const FAMILY_ARGUMENT: u8 = 0;
const TYPE_ARGUMENT: u8 = 1;
/// The other bits of the type argument are flags, such as `SOCK_CLOEXEC`.
const SOCKET_TYPE_MASK: u64 = 0xf;

const INTERNET_FAMILIES: [i32; 2] = [libc::AF_INET, libc::AF_INET6];

/// The kinds of socket that a command may open. Connected pairs are always allowed.
pub struct AllowedSockets {
    /// Whether it may open Unix sockets.
    pub unix: bool,
    /// Whether it may open internet sockets other than datagram sockets.
    pub tcp: bool,
    /// Whether it may open any internet socket, and netlink sockets too.
    pub network: bool,
}

/// A system call that a filter refuses if any of `rules` matches, or always if there are no rules.
/// A rule matches when all of its conditions hold.
struct RefusedCall {
    number: i64,
    rules: Vec<SeccompRule>,
}

/// Builds the filter that both Linux backends apply. It refuses keyrings, which hold the user's
/// credentials, and io_uring, which could open sockets without passing [`socket_filter`].
pub fn syscall_filter() -> Result<BpfProgram> {
    let numbers = [
        libc::SYS_keyctl,
        libc::SYS_add_key,
        libc::SYS_request_key,
        libc::SYS_io_uring_setup,
    ];
    let refused_calls = numbers.map(|number| RefusedCall {
        number,
        rules: Vec::new(),
    });
    compile(refused_calls.into(), libc::ENOSYS)
}

/// Builds the filter that refuses all sockets but the `allowed` ones.
///
/// The error is "Network is down". Tests rarely meet that otherwise, so [`is_socket_refusal`] can
/// recognise it.
pub fn socket_filter(allowed: &AllowedSockets) -> Result<BpfProgram> {
    let mut refused_calls = vec![RefusedCall {
        number: libc::SYS_socket,
        rules: refused_socket_rules(allowed)?,
    }];

    if !allowed.unix {
        // Either end of a datagram pair can still send to any path, and the kernel treats a raw
        // pair as a datagram pair.
        refused_calls.push(RefusedCall {
            number: libc::SYS_socketpair,
            rules: vec![
                SeccompRule::new(vec![type_is(libc::SOCK_DGRAM)?])?,
                SeccompRule::new(vec![type_is(libc::SOCK_RAW)?])?,
            ],
        });
    }
    compile(refused_calls, libc::ENETDOWN)
}

/// Whether `message` holds the error with which [`socket_filter`] refuses a socket.
pub fn is_socket_refusal(message: &str) -> bool {
    message.to_lowercase().contains("network is down") || message.contains("ENETDOWN")
}

/// Encodes a filter as an array of the kernel's `struct sock_filter`, which bubblewrap reads.
pub fn to_bytes(program: &BpfProgram) -> Vec<u8> {
    let mut bytes = Vec::new();
    for instruction in program {
        bytes.extend(instruction.code.to_ne_bytes());
        bytes.extend([instruction.jt, instruction.jf]);
        bytes.extend(instruction.k.to_ne_bytes());
    }
    bytes
}

/// Returns the rules that match the `socket` calls which are not `allowed`.
fn refused_socket_rules(allowed: &AllowedSockets) -> Result<Vec<SeccompRule>> {
    let families = allowed_families(allowed);
    if families.is_empty() {
        // With no rules, every call is refused.
        return Ok(Vec::new());
    }

    let mut is_other_family = Vec::new();
    for family in families {
        is_other_family.push(condition(FAMILY_ARGUMENT, SeccompCmpOp::Ne, family)?);
    }
    let mut rules = vec![SeccompRule::new(is_other_family)?];

    let is_tcp_only = allowed.tcp && !allowed.network;
    if is_tcp_only {
        for family in INTERNET_FAMILIES {
            rules.push(SeccompRule::new(vec![
                condition(FAMILY_ARGUMENT, SeccompCmpOp::Eq, family)?,
                type_is(libc::SOCK_DGRAM)?,
            ])?);
        }
    }
    Ok(rules)
}

fn allowed_families(allowed: &AllowedSockets) -> Vec<i32> {
    let mut families = Vec::new();
    if allowed.unix {
        families.push(libc::AF_UNIX);
    }
    if allowed.network {
        families.push(libc::AF_NETLINK);
    }
    if allowed.tcp || allowed.network {
        families.extend(INTERNET_FAMILIES);
    }
    families
}

/// Returns the condition that a socket has the type `socket_type`, whatever its flags.
fn type_is(socket_type: i32) -> Result<SeccompCondition> {
    let operator = SeccompCmpOp::MaskedEq(SOCKET_TYPE_MASK);
    condition(TYPE_ARGUMENT, operator, socket_type)
}

/// Returns a condition that compares a system call's 32-bit `argument` with `value`.
fn condition(argument: u8, operator: SeccompCmpOp, value: i32) -> Result<SeccompCondition> {
    let value = u64::from(value.cast_unsigned());
    let condition = SeccompCondition::new(argument, SeccompCmpArgLen::Dword, operator, value)?;
    Ok(condition)
}

/// Compiles a filter under which `refused_calls` fail with `errno` and all other calls are allowed.
fn compile(refused_calls: Vec<RefusedCall>, errno: i32) -> Result<BpfProgram> {
    let mut rules_by_call = BTreeMap::new();
    for call in refused_calls {
        rules_by_call.insert(call.number, call.rules.clone());
        rules_by_call.insert(call.number | X32_SYSCALL_BIT, call.rules);
    }

    let on_mismatch = SeccompAction::Allow;
    let on_match = SeccompAction::Errno(errno.cast_unsigned());
    let architecture = std::env::consts::ARCH.try_into()?;
    let filter = SeccompFilter::new(rules_by_call, on_mismatch, on_match, architecture)?;
    Ok(filter.try_into()?)
}
