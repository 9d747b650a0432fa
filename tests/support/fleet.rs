//! Starts real Temporal, PostgreSQL and Redis servers on loopback, and workers that use them.

use std::env;
use std::fs::{self, File};
use std::net::TcpStream;
use std::os::unix::fs::{chown, symlink};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use super::machine::{
    child_processes, fetched_tool, free_port, require, stdout_of, succeeds, wait_until,
};
use super::world::{World, shared_plugin_cache};

/// The password of PostgreSQL. Tests search for it to prove that it does not leak.
pub const DATABASE_PASSWORD: &str = "canary-database-password";
const NOBODY_UID: u32 = 65534;

/// A running Temporal, PostgreSQL or Redis server, which stops when this is dropped.
///
/// Each constructor returns `None`, and reports the test as skipped, if the server is not
/// installed.
pub struct Daemon {
    process: Child,
    pub port: u16,
    /// Only PostgreSQL has a data folder.
    data_folder: Option<TempDir>,
}

impl Daemon {
    /// Starts PostgreSQL with an empty database, and sets `DATABASE_URL` in `world`.
    pub fn postgres(world: &mut World) -> Option<Self> {
        let initdb = find_program("initdb")?.canonicalize().ok()?;
        let folder = tempfile::tempdir().unwrap();

        // PostgreSQL refuses to run as root.
        let user = geteuid().is_root().then_some(NOBODY_UID);
        chown(&folder, user, user).unwrap();
        Some(Self::start_postgres(world, folder, |name| {
            let mut command = Command::new(initdb.with_file_name(name));
            if let Some(user) = user {
                command.uid(user).gid(user);
            }
            command
        }))
    }

    /// Does the same with the PostgreSQL that the tests fetch, which has the extension `vector`.
    pub fn pgvector(world: &mut World) -> Option<Self> {
        let programs = fetched_tool("pgvector/bin")?;
        let folder = tempfile::tempdir().unwrap();
        Some(Self::start_postgres(world, folder, |name| {
            if !geteuid().is_root() {
                return Command::new(programs.join(name));
            }
            // Another user may not reach these programs, so root only takes that user's id.
            let mut command = Command::new("unshare");
            command
                .arg(format!("--map-user={NOBODY_UID}"))
                .arg(programs.join(name));
            command
        }))
    }

    /// `program` prepares one of PostgreSQL's programs, by its name.
    fn start_postgres(
        world: &mut World,
        folder: TempDir,
        program: impl Fn(&str) -> Command,
    ) -> Self {
        let port = free_port();
        fs::write(folder.path().join("password"), DATABASE_PASSWORD).unwrap();
        let postgres_command = |name: &str, arguments: &str| {
            let mut command = program(name);
            command
                .args(arguments.split(' '))
                .current_dir(&folder)
                .env_clear();
            command
        };

        let init_arguments =
            "-D data --no-sync -U fleet -A scram-sha-256 --pwfile password -E UTF8";
        stdout_of(&mut postgres_command("initdb", init_arguments));

        let server_arguments =
            format!("-D data -F -h 127.0.0.1 -p {port} -c unix_socket_directories=");
        let mut server = postgres_command("postgres", &server_arguments);
        let mut probe = postgres_command("pg_isready", &format!("-h 127.0.0.1 -U fleet -p {port}"));
        let daemon = Self::start(&mut server, port, Some(folder));
        wait_until("PostgreSQL is ready", || succeeds(&mut probe));

        let url = format!("postgres://fleet:{DATABASE_PASSWORD}@127.0.0.1:{port}/postgres");
        world.set_variable("DATABASE_URL", &url);
        daemon
    }

    /// Starts Redis, and sets `REDIS_URL` in `world`.
    pub fn redis(world: &mut World) -> Option<Self> {
        let port = free_port();
        world.set_variable("REDIS_URL", &format!("redis://127.0.0.1:{port}"));
        Self::redis_on(port)
    }

    /// Starts an empty Redis on a given port, to stand in for one that was stopped.
    pub fn redis_on(port: u16) -> Option<Self> {
        let mut command = Command::new(find_program("redis-server")?);
        command
            .args(["--bind", "127.0.0.1", "--save", ""])
            .args(["--port", &port.to_string()]);
        Some(Self::start(&mut command, port, None))
    }

    /// Starts Temporal's development server, and sets `TEMPORAL_ADDRESS` in `world`.
    pub fn temporal(world: &mut World) -> Option<Self> {
        let port = free_port();
        world.set_variable("TEMPORAL_ADDRESS", &format!("127.0.0.1:{port}"));

        let arguments = format!("server start-dev --headless --ip 127.0.0.1 --port {port}");
        let daemon = Self::start(&mut temporal_command(world, &arguments)?, port, None);
        let mut probe = temporal_command(world, "workflow count")?;
        wait_until("Temporal is ready", || succeeds(&mut probe));
        Some(daemon)
    }

    fn start(command: &mut Command, port: u16, data_folder: Option<TempDir>) -> Self {
        let process = command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let daemon = Self {
            process,
            port,
            data_folder,
        };
        wait_until(&format!("{command:?} listens"), || {
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        daemon
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // Killing PostgreSQL would leave its shared memory behind.
        let is_postgres = self.data_folder.is_some();
        let signal = if is_postgres {
            Signal::QUIT
        } else {
            Signal::KILL
        };
        let _ = kill_process(Pid::from_child(&self.process), signal);
        let _ = self.process.wait();
    }
}

/// Looks for a program where Debian keeps PostgreSQL, and then on `PATH`.
fn find_program(name: &str) -> Option<PathBuf> {
    let mut folders = Vec::new();
    if let Ok(versions) = fs::read_dir("/usr/lib/postgresql") {
        folders.extend(versions.flatten().map(|version| version.path().join("bin")));
    }
    folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));

    let program = folders
        .iter()
        .map(|folder| folder.join(name))
        .find(|file| file.exists());
    require(name, program.is_some());
    program
}

fn temporal_command(world: &World, arguments: &str) -> Option<Command> {
    let mut command = Command::new(fetched_tool("temporal/bin/temporal")?);
    command
        .args(arguments.split(' '))
        .env_clear()
        .env("HOME", world.root.join("home"))
        .env("TEMPORAL_ADDRESS", &world.variables["TEMPORAL_ADDRESS"]);
    Some(command)
}

/// Runs the `temporal` command line against the world's server. Returns its JSON output, or null
/// if it prints none.
pub fn run_temporal_cli(world: &World, arguments: &str) -> Value {
    let mut command = temporal_command(world, &format!("{arguments} --output json")).unwrap();
    serde_json::from_str(&stdout_of(&mut command)).unwrap_or_default()
}

/// Runs SQL in the world's database with `psql`, and returns the rows as plain text.
pub fn run_sql(world: &World, sql: &str) -> String {
    let mut psql = Command::new(find_program("psql").unwrap());
    psql.args(["-XAt", "--dbname", &world.variables["DATABASE_URL"]])
        .args(["--command", sql]);
    stdout_of(&mut psql)
}

/// Makes the commands that `world` starts after this use a new home folder called `name`, as if
/// they ran on another machine. The new home gets a copy of the first home's settings.
pub fn switch_home(world: &mut World, name: &str) {
    let home = world.root.join(name);
    fs::create_dir_all(home.join("cache")).unwrap();
    let _ = symlink(shared_plugin_cache(), home.join("cache/plugins"));
    let _ = fs::copy(
        world.root.join("patchproof-home/config.toml"),
        home.join("config.toml"),
    );
    for variable in ["HOME", "PATCHPROOF_HOME"] {
        world.set_variable(variable, home.to_str().unwrap());
    }
}

/// A running `patchproof worker`. Dropping this kills the worker and its runs.
pub struct Worker {
    pub process: Child,
}

impl Worker {
    /// Switches `world` to a home called `name`, starts a worker there, and waits until it is
    /// ready. The worker logs to `NAME.log` in the world's root.
    pub fn start(world: &mut World, name: &str, flags: &[&str]) -> Self {
        switch_home(world, name);
        let log_path = world.root.join(format!("{name}.log"));
        let process = world
            .command(&[&["worker"], flags].concat())
            .stderr(File::create(&log_path).unwrap())
            .spawn()
            .unwrap();

        let mut worker = Self { process };
        wait_until("the worker is ready", || {
            let log = fs::read_to_string(&log_path).unwrap();
            let is_alive = worker.process.try_wait().unwrap().is_none();
            assert!(is_alive, "{log}");
            log.contains("the worker is ready")
        });
        worker
    }

    /// Returns whether the worker has a run in progress. Each run is a child process.
    pub fn is_busy(&self) -> bool {
        !child_processes(&self.process).is_empty()
    }

    /// Sends a signal to the worker and to its runs, as if it had hit their whole machine.
    pub fn signal(&self, signal: Signal) {
        let runs = child_processes(&self.process);
        let _ = kill_process(Pid::from_child(&self.process), signal);
        for run in runs {
            let _ = kill_process(run, signal);
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Ok(None) = self.process.try_wait() {
            self.signal(Signal::KILL);
            let _ = self.process.wait();
        }
    }
}
