//! One test's own machine: a home, a clone, and the fake services. The executable starts with an
//! empty environment, and every URL in it is on loopback.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

use super::assert_lacks;
use super::github::{FakeGitHub, TOKEN};
use super::machine::{self, git};
use super::model::{Answer, Call, FakeModel, KEY};
use super::script::{CALC, TEST_DOUBLE, TESTS, decline, plan, test_module};

pub struct World {
    pub model: FakeModel,
    pub github: FakeGitHub,
    pub root: PathBuf,
    /// The user's clone.
    pub clone: PathBuf,
    pub variables: BTreeMap<String, String>,
    /// Added to every command.
    pub flags: Vec<String>,
    _folder: tempfile::TempDir,
}

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    pub json: Value,
}

impl World {
    /// A unittest project whose `add` subtracts.
    pub fn new() -> Self {
        Self::with(&[])
    }

    /// That project, with `files` added or replaced.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (model, github) = (FakeModel::start(), FakeGitHub::start(&root.join("github")));
        let text = |path: &str| root.join(path).display().to_string();
        let variables = [
            ("PATH", machine::path().to_owned()),
            ("HOME", text("home")),
            ("TMPDIR", text("tmp")),
            ("PATCHPROOF_HOME", text("own")),
            ("LLM_MODEL", "local/fake".into()),
            ("LLM_BASE_URL", format!("{}/v1", model.server.url)),
            ("LLM_API_KEY", KEY.into()),
            ("GITHUB_TOKEN", TOKEN.into()),
            ("GITHUB_API_URL", format!("{}/api/v3", github.server.url)),
            ("SKILLS_API_URL", github.server.url.clone()),
            ("PIP_NO_INDEX", "1".into()),
        ];
        let variables = variables
            .map(|(name, value)| (name.to_owned(), value))
            .into();
        let world = Self {
            model,
            github,
            clone: root.join("clone"),
            root,
            variables,
            flags: Vec::new(),
            _folder: folder,
        };

        // Compiling a component takes seconds in a debug build, so all tests share the result.
        let compiled = Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugins");
        for folder in [
            &compiled,
            &world.github.remote,
            &world.clone,
            &world.root.join("own/cache"),
            &world.root.join("tmp"),
        ] {
            fs::create_dir_all(folder).unwrap();
        }
        std::os::unix::fs::symlink(compiled, world.root.join("own/cache/plugins")).unwrap();
        world.put("home/.netrc", "password canary-in-home");
        world.put("issue.md", "add() subtracts!\n\nadd(2, 3) gives -1.\n");

        git(
            &world.github.remote,
            &["init", "--quiet", "--bare", "--initial-branch=trunk"],
        );
        world.git(&["init", "--quiet", "--initial-branch=trunk"]);
        world.git(&["remote", "add", "origin", "git@github.com:Octo/Calc.git"]);
        let tests = test_module(&[TEST_DOUBLE]);
        for (path, contents) in [("calc.py", CALC), (TESTS, &tests)].iter().chain(files) {
            world.put(&format!("clone/{path}"), contents);
        }
        world.publish();
        world
    }

    /// With only this provider's key set, and no model named.
    pub fn using(mut self, provider: &str) -> Self {
        self.variables.retain(|name, _| !name.starts_with("LLM_"));
        let url = format!(
            "{}{}",
            self.model.server.url,
            if provider == "ANTHROPIC" { "" } else { "/v1" }
        );
        self.set(&format!("{provider}_BASE_URL"), &url);
        self.set(&format!("{provider}_API_KEY"), KEY);
        self
    }

    pub fn sandboxed(mut self, backend: &str) -> Self {
        self.flags.extend(["--sandbox".into(), backend.into()]);
        if backend == "container" {
            self.flags
                .extend(["--image".into(), super::container::image().unwrap().into()]);
            self.variables.extend(super::container::storage());
        }
        self
    }

    /// Lets set-up install pytest and setuptools, without the network.
    pub fn with_wheels(mut self) -> Option<Self> {
        self.set(
            "PIP_FIND_LINKS",
            machine::fetched("wheels")?.to_str().unwrap(),
        );
        Some(self)
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.insert(name.into(), value.into());
    }

    /// Writes a file under `root`.
    pub fn put(&self, path: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        git(&self.clone, arguments)
    }

    pub fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&[
            "commit",
            "--quiet",
            "--allow-empty",
            "--message=Change the project",
        ]);
    }

    /// Commits the clone's files and pushes them to the fake GitHub.
    pub fn publish(&self) {
        self.commit();
        self.git(&[
            "push",
            "--quiet",
            "--tags",
            self.github.remote.to_str().unwrap(),
            "HEAD",
        ]);
    }

    /// Runs in `root`, which is no repository.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_patchproof"));
        command
            .args(arguments)
            .args(&self.flags)
            .env_clear()
            .envs(&self.variables)
            .current_dir(&self.root);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.finish(self.command(arguments).arg("--json").output().unwrap())
    }

    /// Checks what must hold for every run.
    #[track_caller]
    pub fn finish(&self, output: Output) -> Ran {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        for forbidden in ["panicked at runtime", TOKEN, KEY] {
            assert_lacks(&format!("{stdout}{stderr}"), forbidden);
        }
        assert_eq!(self.model.refusals(), [""; 0], "{stderr}");
        Ran {
            code: output.status.code().unwrap(),
            json: serde_json::from_str(&stdout).unwrap_or_default(),
            stdout,
            stderr,
        }
    }

    /// Issue 42 on the fake GitHub, through to a pull request.
    #[track_caller]
    pub fn run_issue(&self, script: Vec<Answer>, flags: &[&str]) -> Ran {
        self.model.script(script);
        self.run(
            &[
                &[
                    "run",
                    "https://github.com/octo/calc/issues/42",
                    "--path",
                    "clone",
                ],
                flags,
            ]
            .concat(),
        )
    }

    /// The issue in a file, for one cycle.
    pub fn local_command(&self, script: Vec<Answer>) -> Command {
        self.model.script(script);
        self.command(&[
            "run",
            "--issue-file",
            "issue.md",
            "--path",
            "clone",
            "--max-retries",
            "1",
            "--json",
        ])
    }

    #[track_caller]
    pub fn run_local(&self, script: Vec<Answer>) -> Ran {
        self.finish(self.local_command(script).output().unwrap())
    }

    /// Makes `calls` in a step, and then declines. Gives their results, and the run.
    #[track_caller]
    pub fn try_calls(&self, calls: Vec<Call>) -> (Vec<String>, Ran) {
        let ran = self.run_local(vec![
            plan(&["Look"]),
            Answer::Calls(calls),
            decline("Only looking."),
        ]);
        ran.expect("declined", 1);
        (self.model.results().split_off(1), ran)
    }

    /// What a shell line prints in the sandbox, after its exit status.
    #[track_caller]
    pub fn try_shell(&self, line: &str) -> String {
        self.try_calls(vec![super::script::shell(line)]).0.remove(0)
    }

    /// No credential is in any file that Patchproof or its commands could have written, or in any prompt.
    #[track_caller]
    pub fn assert_nothing_holds(&self, secrets: &[&str]) {
        let files = ["own", "tmp", "clone"]
            .into_iter()
            .flat_map(|folder| machine::files_under(&self.root.join(folder)));
        let requests = self
            .model
            .requests()
            .into_iter()
            .map(|request| ("a request".into(), request.to_string().into()));
        let pattern = regex::bytes::Regex::new(
            &secrets
                .iter()
                .map(|own| regex::escape(own))
                .collect::<Vec<_>>()
                .join("|"),
        );
        for (place, bytes) in files.chain(requests) {
            assert!(
                !pattern.as_ref().unwrap().is_match(&bytes),
                "{place:?} holds a credential"
            );
        }
    }

    /// Applies a run's patch to the clone with git, and reads a file.
    pub fn patched(&self, ran: &Ran, path: &str) -> Vec<u8> {
        self.git(&[
            "apply",
            "--whitespace=nowarn",
            ran.json["patch"].as_str().unwrap(),
        ]);
        let contents = fs::read(self.clone.join(path)).unwrap();
        self.git(&[
            "apply",
            "--whitespace=nowarn",
            "--reverse",
            ran.json["patch"].as_str().unwrap(),
        ]);
        contents
    }
}

impl Ran {
    #[track_caller]
    pub fn expect(&self, status: &str, code: i32) -> &Self {
        assert_eq!(
            (self.json["status"].as_str(), self.code),
            (Some(status), code),
            "{}\n{}",
            self.stderr,
            self.stdout
        );
        self
    }

    /// The reason and the next step, which every failure must have.
    #[track_caller]
    pub fn complaint(&self) -> String {
        format!(
            "{} {}",
            self.json["reason"].as_str().unwrap(),
            self.json["hint"].as_str().expect("a next step")
        )
    }

    /// The last part of each id in one of the evidence's lists.
    pub fn tests(&self, list: &str) -> Vec<&str> {
        let findings = self.json["evidence"][list].as_array().unwrap();
        findings
            .iter()
            .map(|finding| finding["id"].as_str().unwrap().rsplit("::").next().unwrap())
            .collect()
    }

    pub fn id(&self) -> &str {
        self.json["run_id"].as_str().unwrap()
    }

    pub fn file(&self, key: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.json[key].as_str().unwrap()).unwrap()).into_owned()
    }

    pub fn journal(&self, world: &World) -> Vec<Value> {
        let path = world
            .root
            .join("own/runs")
            .join(self.id())
            .join("journal.jsonl");
        fs::read_to_string(path)
            .unwrap()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// The stages that the run went through, separated by spaces.
    pub fn route(&self, world: &World) -> String {
        let journal = self.journal(world);
        journal
            .iter()
            .filter_map(|event| event["stage"].as_str())
            .collect::<Vec<_>>()
            .join(" ")
    }
}
