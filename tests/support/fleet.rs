//! Real Temporal, PostgreSQL and Redis servers on loopback, and workers with homes of their own.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use serde_json::Value;

use super::World;
use super::machine::{fetched, output, require, wait_until};

pub const DATABASE_PASSWORD: &str = "canary-database-password";
const NOBODY: u32 = 65534;

pub struct Daemon {
    process: Child,
    pub port: u16,
    _folder: Option<tempfile::TempDir>,
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
}

/// On `PATH`, or where Debian keeps PostgreSQL.
fn installed(name: &str) -> Option<PathBuf> {
    let versions = fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .flatten()
        .map(|own| own.path().join("bin"));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = versions
        .chain(std::env::split_paths(&path))
        .map(|folder| folder.join(name))
        .find(|file| file.exists());
    require(name, found.is_some()).then_some(found).flatten()
}

fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|done| done.status.success())
}

impl Daemon {
    fn start(command: &mut Command, port: u16, folder: Option<tempfile::TempDir>) -> Self {
        let process = command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let daemon = Self {
            process,
            port,
            _folder: folder,
        };
        wait_until(&format!("{command:?} listens"), || {
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        daemon
    }

    pub fn postgres(world: &mut World) -> Option<Self> {
        let (programs, folder, port) = (
            installed("initdb")?.canonicalize().ok()?,
            tempfile::tempdir().unwrap(),
            free_port(),
        );
        // It refuses to run as root.
        let user = geteuid().is_root().then_some(NOBODY);
        std::os::unix::fs::chown(&folder, user, user).unwrap();
        fs::write(folder.path().join("password"), DATABASE_PASSWORD).unwrap();
        let program = |name: &str, arguments: &str| {
            let mut command = Command::new(programs.with_file_name(name));
            command
                .args(arguments.split(' '))
                .current_dir(&folder)
                .env_clear();
            user.map(|user| command.uid(user).gid(user));
            command
        };
        output(&mut program(
            "initdb",
            "-D data --no-sync -U fleet -A scram-sha-256 --pwfile password -E UTF8",
        ));
        let mut server = program(
            "postgres",
            &format!("-D data -F -h 127.0.0.1 -p {port} -c unix_socket_directories="),
        );
        let mut is_ready = program("pg_isready", &format!("-h 127.0.0.1 -U fleet -p {port}"));
        let daemon = Self::start(&mut server, port, Some(folder));
        wait_until("PostgreSQL is ready", || succeeds(&mut is_ready));
        world.set(
            "DATABASE_URL",
            &format!("postgres://fleet:{DATABASE_PASSWORD}@127.0.0.1:{port}/postgres"),
        );
        Some(daemon)
    }

    pub fn redis(world: &mut World) -> Option<Self> {
        let port = free_port();
        world.set("REDIS_URL", &format!("redis://127.0.0.1:{port}"));
        Self::redis_on(port)
    }

    pub fn redis_on(port: u16) -> Option<Self> {
        let mut command = Command::new(installed("redis-server")?);
        Some(Self::start(
            command.args([
                "--bind",
                "127.0.0.1",
                "--save",
                "",
                "--port",
                &port.to_string(),
            ]),
            port,
            None,
        ))
    }

    pub fn temporal(world: &mut World) -> Option<Self> {
        let port = free_port();
        world.set("TEMPORAL_ADDRESS", &format!("127.0.0.1:{port}"));
        let daemon = Self::start(
            &mut temporal(
                world,
                &format!("server start-dev --headless --ip 127.0.0.1 --port {port}"),
            )?,
            port,
            None,
        );
        let mut is_ready = temporal(world, "workflow count")?;
        wait_until("Temporal is ready", || succeeds(&mut is_ready));
        Some(daemon)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // Killing PostgreSQL would leave its shared memory behind.
        let signal = if self._folder.is_some() {
            Signal::QUIT
        } else {
            Signal::KILL
        };
        let _ = kill_process(Pid::from_child(&self.process), signal);
        let _ = self.process.wait();
    }
}

fn temporal(world: &World, arguments: &str) -> Option<Command> {
    let mut command = Command::new(fetched("temporal/bin/temporal")?);
    command
        .args(arguments.split(' '))
        .env_clear()
        .env("HOME", world.root.join("home"));
    command.env("TEMPORAL_ADDRESS", &world.variables["TEMPORAL_ADDRESS"]);
    Some(command)
}

/// What Temporal's own command line says.
pub fn ask_temporal(world: &World, arguments: &str) -> Value {
    serde_json::from_str(&output(
        &mut temporal(world, &format!("{arguments} --output json")).unwrap(),
    ))
    .unwrap_or_default()
}

pub fn ask_postgres(world: &World, query: &str) -> String {
    let mut psql = Command::new(installed("psql").unwrap());
    output(psql.args([
        "-XAt",
        "--dbname",
        &world.variables["DATABASE_URL"],
        "--command",
        query,
    ]))
}

/// Has the commands that `world` starts from now on use a home called `name`, with the first home's settings.
pub fn move_home(world: &mut World, name: &str) {
    let home = world.root.join(name);
    fs::create_dir_all(home.join("cache")).unwrap();
    let _ = std::os::unix::fs::symlink(
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugins"),
        home.join("cache/plugins"),
    );
    let _ = fs::copy(world.root.join("own/config.toml"), home.join("config.toml"));
    for variable in ["HOME", "PATCHPROOF_HOME"] {
        world.set(variable, home.to_str().unwrap());
    }
}

pub struct Worker(pub Child);

impl Worker {
    /// Its log is `NAME.log`.
    pub fn start(world: &mut World, name: &str, flags: &[&str]) -> Self {
        move_home(world, name);
        let log = world.root.join(format!("{name}.log"));
        let mut worker = Self(
            world
                .command(&[&["worker"], flags].concat())
                .stderr(File::create(&log).unwrap())
                .spawn()
                .unwrap(),
        );
        wait_until("the worker is ready", || {
            let said = fs::read_to_string(&log).unwrap();
            assert!(worker.0.try_wait().unwrap().is_none(), "{said}");
            said.contains("the worker is ready")
        });
        worker
    }

    /// The processes of its runs.
    pub fn runs(&self) -> Vec<Pid> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.0.id()))
            .into_iter()
            .flatten()
            .flatten();
        let ids: String = threads
            .filter_map(|own| fs::read_to_string(own.path().join("children")).ok())
            .collect();
        ids.split_whitespace()
            .filter_map(|id| Pid::from_raw(id.parse().ok()?))
            .collect()
    }

    /// To it and its runs, as if to its whole machine.
    pub fn signal(&self, signal: Signal) {
        for process in [Pid::from_child(&self.0)].into_iter().chain(self.runs()) {
            let _ = kill_process(process, signal);
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            self.signal(Signal::KILL);
            let _ = self.0.wait();
        }
    }
}
