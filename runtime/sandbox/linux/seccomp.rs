//! System calls that commands may not make.

use std::collections::BTreeMap;

use anyhow::Result;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// On x86-64, each call can also be made with this bit set.
const X32: i64 = 0x4000_0000;
const SOCKET_TYPE_MASK: u64 = 0xf;

/// The sockets that a command may open. Connected pairs are always allowed.
pub struct Sockets {
    pub unix: bool,
    pub tcp: bool,
    pub network: bool,
}

/// Keyrings hold the user's credentials, and io_uring would open sockets past the other filter.
pub fn kernel_filter() -> Result<BpfProgram> {
    let calls = [
        libc::SYS_keyctl,
        libc::SYS_add_key,
        libc::SYS_request_key,
        libc::SYS_io_uring_setup,
    ];
    compile(calls.map(|call| (call, Vec::new())).into(), libc::ENOSYS)
}

/// Refuses with "Network is down", which tests rarely meet otherwise, so [`is_refusal`] can tell.
pub fn socket_filter(allowed: &Sockets) -> Result<BpfProgram> {
    let compare = |index, operator, value: i32| {
        SeccompCondition::new(
            index,
            SeccompCmpArgLen::Dword,
            operator,
            u64::from(value.cast_unsigned()),
        )
    };
    let of_type = |kind| compare(1, SeccompCmpOp::MaskedEq(SOCKET_TYPE_MASK), kind);
    let internet = [libc::AF_INET, libc::AF_INET6];

    let mut families = Vec::new();
    families.extend(allowed.unix.then_some(libc::AF_UNIX));
    families.extend(allowed.network.then_some(libc::AF_NETLINK));
    families.extend(
        internet
            .into_iter()
            .filter(|_| allowed.tcp || allowed.network),
    );
    let other_family = families
        .iter()
        .map(|family| compare(0, SeccompCmpOp::Ne, *family));
    let mut socket = Vec::new();
    if !families.is_empty() {
        socket.push(SeccompRule::new(other_family.collect::<Result<_, _>>()?)?);
    }
    for family in internet
        .into_iter()
        .filter(|_| allowed.tcp && !allowed.network)
    {
        socket.push(SeccompRule::new(vec![
            compare(0, SeccompCmpOp::Eq, family)?,
            of_type(libc::SOCK_DGRAM)?,
        ])?);
    }

    let mut refused = vec![(libc::SYS_socket, socket)];
    if !allowed.unix {
        // Half of a datagram pair can still send to any path. A raw pair is a datagram pair.
        let unconnected =
            [libc::SOCK_DGRAM, libc::SOCK_RAW].map(|kind| SeccompRule::new(vec![of_type(kind)?]));
        refused.push((
            libc::SYS_socketpair,
            unconnected.into_iter().collect::<Result<_, _>>()?,
        ));
    }
    compile(refused, libc::ENETDOWN)
}

pub fn is_refusal(message: &str) -> bool {
    message.to_lowercase().contains("network is down") || message.contains("ENETDOWN")
}

/// A call is refused if any of its rules matches, or if it has none.
fn compile(refused: Vec<(i64, Vec<SeccompRule>)>, errno: i32) -> Result<BpfProgram> {
    let spellings =
        |(call, rules): (i64, Vec<SeccompRule>)| [(call, rules.clone()), (call | X32, rules)];
    let rules: BTreeMap<_, _> = refused.into_iter().flat_map(spellings).collect();
    let refusal = SeccompAction::Errno(errno.cast_unsigned());
    Ok(SeccompFilter::new(
        rules,
        SeccompAction::Allow,
        refusal,
        std::env::consts::ARCH.try_into()?,
    )?
    .try_into()?)
}

/// The kernel's layout, as bubblewrap reads it.
pub fn to_bytes(program: &BpfProgram) -> Vec<u8> {
    program
        .iter()
        .flat_map(|op| {
            [
                &op.code.to_ne_bytes()[..],
                &[op.jt, op.jf],
                &op.k.to_ne_bytes(),
            ]
            .concat()
        })
        .collect()
}
