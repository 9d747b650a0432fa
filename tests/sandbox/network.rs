//! Checks that a command reaches none of the host's sockets, and which sockets it may use itself.

use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};

use super::processes::CONCURRENCY_SCRIPT;
use crate::support::machine::unique_duration;
use crate::support::sandbox::has_sandbox;
use crate::support::script::*;
use crate::support::{World, assert_has, on_every_backend};

const PROBE_SCRIPT: &str = include_str!("../fixtures/probe_sockets.py");
const TEST_THAT_LISTENS: (&str, &str) = (
    "test_server",
    "import socket; socket.create_server(('127.0.0.1', 0)).close()",
);

/// Opens one socket of each kind on the host, tries them all from inside the sandbox, and returns
/// the kinds that were reached. The world's project must have [`PROBE_SCRIPT`] as `probe.py`.
fn reachable_sockets(world: &World) -> Vec<String> {
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let folder = tempfile::tempdir().unwrap();
    let _stream = UnixListener::bind(folder.path().join("stream")).unwrap();
    let _datagram = UnixDatagram::bind(folder.path().join("datagram")).unwrap();
    // Any name that no other test uses will do.
    let abstract_name = unique_duration();
    let abstract_address = SocketAddr::from_abstract_name(&abstract_name).unwrap();
    let _abstract = UnixListener::bind_addr(&abstract_address).unwrap();

    let tcp_port = tcp.local_addr().unwrap().port();
    let udp_port = udp.local_addr().unwrap().port();
    let output = world.run_in_sandbox(&format!(
        "python probe.py {tcp_port} {udp_port} {} {abstract_name}",
        folder.path().display()
    ));
    let Some(kinds) = output.strip_prefix("exit status 0\nreached:") else {
        panic!("{output}");
    };
    let mut kinds: Vec<_> = kinds.split_whitespace().map(String::from).collect();

    // Only the receiver can tell whether a UDP packet arrived.
    udp.set_nonblocking(true).unwrap();
    if udp.recv(&mut [0; 8]).is_ok() {
        kinds.push("udp".into());
    }
    kinds
}

on_every_backend! {
    fn no_socket_of_the_host_is_reached(backend) {
        let world = World::with_files(&[("probe.py", PROBE_SCRIPT)]).with_sandbox(backend);

        assert_eq!(reachable_sockets(&world), [""; 0]);
    }
}

#[test]
fn without_a_sandbox_every_socket_is_reached_and_the_user_is_warned() {
    let world = World::with_files(&[("probe.py", PROBE_SCRIPT)]).with_sandbox("none");

    assert_eq!(
        reachable_sockets(&world),
        ["tcp", "stream", "datagram", "abstract", "udp"]
    );

    let ran = world.run_local(good_fix());
    assert_has(&ran.stderr, "There is no sandbox");
    assert_has(
        &ran.read_output_file("report"),
        "The tests could reach the network.",
    );
}

#[test]
fn an_older_landlock_reaches_no_socket_either() {
    if !has_sandbox("landlock") {
        return;
    }
    let world = World::with_files(&[
        ("probe.py", PROBE_SCRIPT),
        ("concurrency.py", CONCURRENCY_SCRIPT),
    ])
    .with_sandbox("landlock");
    world.write_file("patchproof-home/config.toml", "landlock_abi = 3");

    assert_eq!(reachable_sockets(&world), [""; 0]);

    // The sockets that a program uses to talk to itself still work.
    let output = world.run_in_sandbox("python concurrency.py");
    assert_eq!(output, "exit status 0\nasyncio fork spawn");
}

#[test]
fn namespaces_give_tests_a_private_loopback() {
    if !has_sandbox("namespaces") {
        return;
    }
    let world = World::with_files(&[("tests/test_net.py", &test_module(&[TEST_THAT_LISTENS]))]);

    let ran = world.run_local(good_fix());

    ran.assert_status("verified", 0);
    assert_eq!(ran.json["evidence"]["sandbox"], "namespaces");
    assert_eq!(ran.test_names("already_failing"), [""; 0]);
    // The test that listens did run, beside `test_double` and `test_add`.
    assert_eq!(ran.json["evidence"]["after"]["passed"], 3);
}

#[test]
fn landlock_names_the_tests_that_need_tcp_and_records_when_it_is_allowed() {
    if !has_sandbox("landlock") {
        return;
    }
    let mut world = World::with_files(&[
        ("tests/test_net.py", &test_module(&[TEST_THAT_LISTENS])),
        ("probe.py", PROBE_SCRIPT),
    ])
    .with_sandbox("landlock");

    let ran = world.run_local(good_fix());

    ran.assert_status("verified", 0);
    assert_eq!(ran.test_names("refused_sockets"), ["test_server"]);
    assert_has(&ran.read_output_file("report"), "--allow-tcp");

    world.flags.push("--allow-tcp".into());

    let ran = world.run_local(good_fix());

    assert_eq!(ran.test_names("already_failing"), [""; 0]);
    assert_eq!(ran.json["evidence"]["network_allowed"], true);
    assert_eq!(reachable_sockets(&world), ["tcp"]);
}
