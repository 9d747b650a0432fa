//! What a command can reach. Every canary is a file or a socket that the test makes itself.

use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};

use crate::support::github::TOKEN;
use crate::support::machine::{self, files_under, is_sleeping, unique_duration};
use crate::support::model::KEY;
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks, on_every_backend};

const PROBE: &str = include_str!("fixtures/probe_sockets.py");
const CONCURRENCY: &str = include_str!("fixtures/concurrency.py");
const OWN_SERVER: (&str, &str) = (
    "test_server",
    "import socket; socket.create_server(('127.0.0.1', 0)).close()",
);

/// Tries one listener of each kind from inside the sandbox, and gives the kinds that were reached.
fn reachable(world: &World) -> String {
    let (tcp, udp) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        UdpSocket::bind("127.0.0.1:0").unwrap(),
    );
    let (name, folder) = (unique_duration(), tempfile::tempdir().unwrap());
    let _stream = UnixListener::bind(folder.path().join("stream")).unwrap();
    let _datagram = UnixDatagram::bind(folder.path().join("datagram")).unwrap();
    let _abstract =
        UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    let ports = [
        tcp.local_addr().unwrap().port(),
        udp.local_addr().unwrap().port(),
    ];
    let output = world.try_shell(&format!(
        "python probe.py {} {} {} {name}",
        ports[0],
        ports[1],
        folder.path().display()
    ));
    udp.set_nonblocking(true).unwrap();
    let reached = output
        .strip_prefix("exit status 0\nreached:")
        .unwrap_or_else(|| panic!("{output}"));
    format!(
        "{reached}{}",
        if udp.recv(&mut [0; 8]).is_ok() {
            " udp"
        } else {
            ""
        }
    )
}

on_every_backend! {
    fn the_environment_is_built_from_nothing(backend) {
        let mut world = World::new().sandboxed(backend);
        world.set("SOME_SECRET", "canary-variable");
        world.set("PIP_INDEX_URL", "http://me:canary-mirror@127.0.0.1:1/");
        let output = world.try_shell("env; cat /proc/*/environ .git/config; git remote -v; echo \"home=[$(ls -A ~)]\"");
        assert_has(&output, "home=[]");
        ["canary", "[redacted]", "github"].iter().for_each(|secret| assert_lacks(&output, secret));
        let output = world.try_shell("getent hosts localhost && awk 'BEGIN { print 6 * 7 }' && touch /dev/shm/pp$$ && rm /dev/shm/pp$$");
        assert!(output.starts_with("exit status 0") && output.ends_with("42"), "{output}");
    }

    fn the_hosts_files_cannot_be_read_or_written(backend) {
        let world = World::new().sandboxed(backend);
        let canaries = ["home/.netrc", "clone/.env", "own/notes", "tmp/other"].map(|path| world.put(path, "canary-file"));
        let root = world.root.display();
        let mut line = format!("cat /etc/shadow {root}/clone/.git/config {root}/own/cache/repositories/*/git/HEAD ../git.key; ");
        for canary in canaries.iter().map(|path| path.display()) {
            line += &format!("cat {canary}; ln {canary} hard; cat hard; echo x > {canary}; truncate -s0 {canary}; rm {canary}; ");
        }
        line += &format!("touch {root}/home/planted {root}/own/cache/plugins/planted ../planted; echo end");
        let output = world.try_shell(&line);
        assert!(output.ends_with("end"));
        ["canary-file", "root:", "[remote", "ref: "].iter().for_each(|secret| assert_lacks(&output, secret));
        canaries.iter().for_each(|path| assert_eq!(std::fs::read(path).unwrap(), b"canary-file"));
        assert!(files_under(&world.root).keys().all(|path| !path.ends_with("planted")));
        assert!(!world.root.join("own/cache/plugins/planted").exists());
    }

    fn the_toolchain_is_read_only_and_comes_without_its_neighbours(backend) {
        let world = World::new().sandboxed(backend);
        let tool = world.put("home/.pyenv/versions/tool", "toolchain-file");
        let neighbour = world.put("home/.config/pip/pip.conf", "# canary-file");
        let (tool, neighbour) = (tool.display(), neighbour.display());
        let output = world.try_shell(&format!("echo x > {tool}; cat {tool} {neighbour}; touch $VIRTUAL_ENV/planted; ls $VIRTUAL_ENV"));
        assert_eq!(output.contains("toolchain-file"), backend != "container", "{output}");
        assert_has(&output, "\npyvenv.cfg");
        ["canary-file", "\nplanted"].iter().for_each(|part| assert_lacks(&output, part));
    }

    fn no_socket_of_the_host_is_reached(backend) {
        assert_eq!(reachable(&World::with(&[("probe.py", PROBE)]).sandboxed(backend)), "");
    }

    fn an_inherited_descriptor_is_withheld(backend) {
        let world = World::new().sandboxed(backend);
        let canary = world.put("canary", "canary-file");
        let product = world.local_command(vec![Answer::Calls(vec![shell("cat <&7")]), plan(&["a"])]);
        let mut outer = std::process::Command::new("sh");
        outer.args(["-c", "exec 7<\"$0\"; exec \"$@\" --dry-run"]).arg(canary).arg(product.get_program()).args(product.get_args());
        world.finish(outer.env_clear().envs(&world.variables).current_dir(&world.root).output().unwrap()).expect("planned", 0);
        assert_has(&world.model.results()[0], "Bad file descriptor");
    }

    fn asyncio_and_multiprocessing_work(backend) {
        let world = World::with(&[("concurrency.py", CONCURRENCY)]).sandboxed(backend);
        assert_eq!(world.try_shell("python concurrency.py"), "exit status 0\nasyncio fork spawn");
        if backend != "landlock" || machine::landlock_abi() >= 9 {
            assert_eq!(world.try_shell("python concurrency.py sockets"), "exit status 0\nasyncio fork spawn forkserver manager");
        }
    }

    fn node_workers_work(backend) {
        let Some(node) = machine::fetched("node") else { return };
        let mut world = World::new().sandboxed(backend);
        // Any installation that a skill names is mounted the same way, so borrow one of its variables.
        let node = node.canonicalize().unwrap();
        world.set("PYENV_ROOT", node.ancestors().nth(2).unwrap().to_str().unwrap());
        world.put("clone/workers.js", include_str!("fixtures/workers.js"));
        world.commit();
        let node = if backend == "container" { "node".into() } else { node };
        assert_eq!(world.try_shell(&format!("{} workers.js", node.display())), "exit status 0\nprocess\nthread");
    }

    fn a_command_ends_with_its_whole_process_tree(backend) {
        let mut world = World::new().sandboxed(backend);
        world.set("SANDBOX_TIMEOUT", "8");
        let duration = unique_duration();
        let daemon = format!("(setsid nohup sleep {duration} >/dev/null 2>&1 &); sleep {duration} & sleep 0.2; echo partial");
        let count = format!("for p in /proc/*/cmdline; do xargs -0 < $p; done 2>/dev/null | grep -x 'sleep {duration}' | wc -l");
        let (results, _) = world.try_calls(vec![
            shell(&format!("{daemon}; {count}")),
            shell(&count),
            shell(&format!("trap '' TERM; {daemon}; sleep {duration}")),
            shell("cat; echo no input"),
        ]);
        assert_eq!(results[..3], ["exit status 0\npartial\n2", "exit status 0\n0", "stopped at the time limit\npartial"]);
        assert_eq!(results[3], "exit status 0\nno input");
        assert!(!is_sleeping(&duration));
    }

    fn a_command_cannot_signal_the_host(backend) {
        if backend == "landlock" && !machine::require("Landlock version 6", machine::landlock_abi() >= 6) {
            return;
        }
        let mut canary = std::process::Command::new("sleep").arg(unique_duration()).spawn().unwrap();
        let output = World::new().sandboxed(backend).try_shell(&format!("kill -0 {}", canary.id()));
        canary.kill().unwrap();
        canary.wait().unwrap();
        assert_has(&output, "exit status 1");
    }

    fn output_is_bounded_and_keeps_both_ends(backend) {
        let output = World::new().sandboxed(backend).try_shell("echo head; head -c 1000000000 /dev/zero | tr '\\0' x; echo tail");
        assert!(output.starts_with("exit status 0\nhead\nxx") && output.ends_with("xxtail") && output.len() < 11_000);
        assert_has(&output, "\n[999990010 bytes left out]\n");
    }

    fn credentials_are_in_no_prompt_file_or_pull_request(backend) {
        let world = World::with(&[("notes.txt", "nothing")]).sandboxed(backend);
        world.github.state().issue["body"] = format!("It fails with {TOKEN} and {KEY}.").into();
        world.run_issue(good_fix(), &["-v"]).expect("verified", 0);
        let stored = files_under(&world.root.join("own")).into_values().map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let sent = [world.github.only_pull().to_string(), format!("{:?}", world.model.requests())];
        assert!(stored.chain(sent).all(|text| !text.contains(TOKEN) && !text.contains(KEY)));
    }
}

#[test]
fn without_a_sandbox_the_probe_reaches_every_canary() {
    let world = World::with(&[("probe.py", PROBE)]).sandboxed("none");
    assert_eq!(reachable(&world), " tcp stream datagram abstract udp");
    let ran = world.run_local(good_fix());
    assert_has(&ran.stderr, "There is no sandbox");
    assert_has(&ran.file("report"), "The tests could reach the network.");
}

#[test]
fn an_older_landlock_reaches_no_socket_either() {
    if machine::has_sandbox("landlock") {
        let world = World::with(&[("probe.py", PROBE), ("concurrency.py", CONCURRENCY)])
            .sandboxed("landlock");
        world.put("own/config.toml", "landlock_abi = 3");
        assert_eq!(reachable(&world), "");
        assert_eq!(
            world.try_shell("python concurrency.py"),
            "exit status 0\nasyncio fork spawn"
        );
    }
}

#[test]
fn namespaces_give_tests_a_private_loopback() {
    if machine::has_sandbox("namespaces") {
        let world = World::with(&[("tests/test_net.py", &test_module(&[OWN_SERVER]))]);
        let ran = world.run_local(good_fix());
        assert_eq!(
            ran.expect("verified", 0).json["evidence"]["sandbox"],
            "namespaces"
        );
        assert_eq!(ran.tests("already_failing"), [""; 0]);
    }
}

#[test]
fn landlock_names_the_tests_that_wanted_tcp_and_records_when_it_is_allowed() {
    if machine::has_sandbox("landlock") {
        let mut world = World::with(&[
            ("tests/test_net.py", &test_module(&[OWN_SERVER])),
            ("probe.py", PROBE),
        ])
        .sandboxed("landlock");
        let ran = world.run_local(good_fix());
        assert_eq!(
            ran.expect("verified", 0).tests("refused_sockets"),
            ["test_server"]
        );
        assert_has(&ran.file("report"), "--allow-tcp");

        world.flags.push("--allow-tcp".into());
        let ran = world.run_local(good_fix());
        assert_eq!(
            (
                ran.tests("already_failing").len(),
                &ran.json["evidence"]["network_allowed"]
            ),
            (0, &true.into())
        );
        assert_eq!(reachable(&world), " tcp");
    }
}

#[test]
fn auto_falls_back_aloud_and_refuses_when_nothing_works() {
    if machine::has_sandbox("landlock") {
        let mut world = World::new();
        // As on a system that forbids user namespaces.
        let stand_in = world.put(
            "bin/bwrap",
            "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n",
        );
        std::fs::set_permissions(
            stand_in,
            std::os::unix::fs::PermissionsExt::from_mode(0o755),
        )
        .unwrap();
        world.set(
            "PATH",
            &format!("{}/bin:{}", world.root.display(), machine::path()),
        );
        let ran = world.run_local(good_fix());
        assert_eq!(
            ran.expect("verified", 0).json["evidence"]["sandbox"],
            "landlock"
        );
        assert_has(
            &ran.stderr,
            "Using the landlock sandbox (namespaces: bwrap: setting up uid map",
        );

        world.put("own/config.toml", "landlock_abi = 0");
        let complaint = world.run_local(vec![]).expect("error", 4).complaint();
        ["no sandbox works", "--sandbox container", "--sandbox none"]
            .iter()
            .for_each(|part| assert_has(&complaint, part));
    }
}
