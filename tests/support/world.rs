//! The isolated surroundings in which one test runs the executable, and the result of doing so.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

use super::assertions::assert_lacks;
use super::container;
use super::github::{FakeGitHub, TOKEN};
use super::machine::{self, git};
use super::model::{Answer, FakeModel, MODEL_API_KEY, ToolCall};
use super::script::{CALC_SOURCE, TEST_DOUBLE, TEST_FILE, decline, plan, shell, test_module};

/// Everything that one test runs in: a temporary folder, a fake model and a fake GitHub.
///
/// The executable sees only `variables` as its environment, and every URL in them is on loopback.
/// The temporary folder, `root`, holds:
///
/// - `clone/`, the user's clone of the project
/// - `github/`, the fake GitHub's repositories
/// - `home/`, the user's home, with a password in `.netrc` that no command should be able to read
/// - `patchproof-home/`, Patchproof's home, with its settings, caches and runs
/// - `tmp/`, the folder for temporary files
/// - `issue.md`, the issue as a file
pub struct World {
    pub model: FakeModel,
    pub github: FakeGitHub,
    pub root: PathBuf,
    /// This is the path of the user's clone.
    pub clone: PathBuf,
    /// These are the environment variables of every command.
    pub variables: BTreeMap<String, String>,
    /// These flags are added to every command.
    pub flags: Vec<String>,
    _folder: tempfile::TempDir,
}

impl World {
    /// Creates a world whose project is the one in `script`: a unittest project whose `add`
    /// subtracts.
    pub fn new() -> Self {
        Self::with_files(&[])
    }

    /// Creates a world whose project also has `files`, each a path and its text. They may replace
    /// the default files. Everything is committed and pushed.
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let model = FakeModel::start();
        let github = FakeGitHub::start(&root.join("github"));
        let world = Self {
            variables: default_variables(&root, &model.server.url, &github.server.url),
            model,
            github,
            clone: root.join("clone"),
            root,
            flags: Vec::new(),
            _folder: folder,
        };

        fs::create_dir_all(shared_plugin_cache()).unwrap();
        fs::create_dir_all(&world.github.remote).unwrap();
        for folder in ["clone", "patchproof-home/cache", "tmp"] {
            fs::create_dir_all(world.root.join(folder)).unwrap();
        }
        symlink(
            shared_plugin_cache(),
            world.root.join("patchproof-home/cache/plugins"),
        )
        .unwrap();
        world.write_file("home/.netrc", "password canary-in-home");
        world.write_file("issue.md", "add() subtracts!\n\nadd(2, 3) gives -1.\n");

        let init_bare = ["init", "--quiet", "--bare", "--initial-branch=trunk"];
        git(&world.github.remote, &init_bare);
        world.git(&["init", "--quiet", "--initial-branch=trunk"]);
        world.git(&["remote", "add", "origin", "git@github.com:Octo/Calc.git"]);
        let test_source = test_module(&[TEST_DOUBLE]);
        for (path, contents) in [("calc.py", CALC_SOURCE), (TEST_FILE, &test_source)]
            .iter()
            .chain(files)
        {
            world.write_file(&format!("clone/{path}"), contents);
        }
        world.commit_and_push();
        world
    }

    /// Makes the fake model stand in for a provider, named by the prefix of its variables, such as
    /// `ANTHROPIC`. No model is named, so the product picks the provider's default.
    pub fn with_provider(mut self, provider: &str) -> Self {
        self.variables.retain(|name, _| !name.starts_with("LLM_"));
        let base_path = if provider == "ANTHROPIC" { "" } else { "/v1" };
        let base_url = format!("{}{base_path}", self.model.server.url);
        self.set_variable(&format!("{provider}_BASE_URL"), &base_url);
        self.set_variable(&format!("{provider}_API_KEY"), MODEL_API_KEY);
        self
    }

    /// Makes every command use this sandbox backend.
    pub fn with_sandbox(mut self, backend: &str) -> Self {
        self.flags.extend(["--sandbox".into(), backend.into()]);
        if backend == "container" {
            let image = container::image().unwrap();
            self.flags.extend(["--image".into(), image.into()]);
            self.variables.extend(container::storage_variables());
        }
        self
    }

    /// Lets set-up install pytest and setuptools without the network. Returns `None` if their
    /// wheels have not been downloaded.
    pub fn with_wheels(mut self) -> Option<Self> {
        let wheels = machine::fetched_tool("wheels")?;
        self.set_variable("PIP_FIND_LINKS", wheels.to_str().unwrap());
        Some(self)
    }

    /// Sets an environment variable for the commands that start after this.
    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.variables.insert(name.into(), value.into());
    }

    /// Writes a file under `root`, creating its folders, and returns its full path.
    pub fn write_file(&self, path: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Runs git in the clone, and returns what it printed.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        git(&self.clone, arguments)
    }

    /// Commits everything in the clone. It makes a commit even if nothing has changed.
    pub fn commit(&self) {
        self.git(&["add", "--all"]);
        let message = "--message=Change the project";
        self.git(&["commit", "--quiet", "--allow-empty", message]);
    }

    /// Commits everything in the clone, and pushes the branch and the tags to the fake GitHub.
    pub fn commit_and_push(&self) {
        self.commit();
        let remote = self.github.remote.to_str().unwrap();
        self.git(&["push", "--quiet", "--tags", remote, "HEAD"]);
    }

    /// Prepares a `patchproof` command. It starts in `root`, which is not a git repository.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_patchproof"));
        command
            .args(arguments)
            .args(&self.flags)
            .env_clear()
            .envs(&self.variables)
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// Prepares another program, which starts in the clone and finds `patchproof` on its `PATH`.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let executable = Path::new(env!("CARGO_BIN_EXE_patchproof"));
        let executable_folder = executable.parent().unwrap().display();
        let mut command = Command::new(program);
        command
            .current_dir(&self.clone)
            .env_clear()
            .envs(&self.variables)
            .env(
                "PATH",
                format!("{executable_folder}:{}", self.variables["PATH"]),
            );
        command
    }

    /// Runs `patchproof` with `arguments` and `--json`.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> CommandResult {
        self.check_output(self.command(arguments).arg("--json").output().unwrap())
    }

    /// Runs `patchproof` with `arguments` alone, so that it prints for a person.
    #[track_caller]
    pub fn run_without_json(&self, arguments: &[&str]) -> CommandResult {
        self.check_output(self.command(arguments).output().unwrap())
    }

    /// Turns the output of a command into a result, and checks what must hold for every command:
    /// it did not panic, it printed no credential, and the model rejected none of its requests.
    #[track_caller]
    pub fn check_output(&self, output: Output) -> CommandResult {
        let stdout = String::from_utf8(output.stdout).unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        for forbidden in ["panicked at runtime", TOKEN, MODEL_API_KEY] {
            assert_lacks(&format!("{stdout}{stderr}"), forbidden);
        }
        let refusals = self.model.refusals();
        assert!(refusals.is_empty(), "{refusals:?}\n{stderr}");

        CommandResult {
            exit_code: output.status.code().unwrap(),
            json: serde_json::from_str(&stdout).unwrap_or_default(),
            stdout,
            stderr,
        }
    }

    /// Runs on issue 42 of the fake GitHub. Unless `flags` prevent it, this opens a pull request.
    #[track_caller]
    pub fn run_issue(&self, script: Vec<Answer>, flags: &[&str]) -> CommandResult {
        self.model.set_script(script);
        let issue_url = "https://github.com/octo/calc/issues/42";
        self.run(&[&["run", issue_url, "--path", "clone"], flags].concat())
    }

    /// Gives the model `script`, and prepares a run of one cycle on the issue in `issue.md`.
    pub fn local_command(&self, script: Vec<Answer>) -> Command {
        self.model.set_script(script);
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

    /// Runs one cycle on the issue in `issue.md`. Nothing is published.
    #[track_caller]
    pub fn run_local(&self, script: Vec<Answer>) -> CommandResult {
        self.check_output(self.local_command(script).output().unwrap())
    }

    /// Runs on the issue in `issue.md` with `--dry-run`, which stops once there is a plan.
    #[track_caller]
    pub fn dry_run_local(&self, script: Vec<Answer>) -> CommandResult {
        self.check_output(
            self.local_command(script)
                .arg("--dry-run")
                .output()
                .unwrap(),
        )
    }

    /// Has the model make `calls` in a step and then decline. Returns what each call gave the
    /// model, and the result of the run.
    #[track_caller]
    pub fn run_tool_calls(&self, calls: Vec<ToolCall>) -> (Vec<String>, CommandResult) {
        let script = vec![
            plan(&["Look"]),
            Answer::Calls(calls),
            decline("Only looking."),
        ];
        let result = self.run_local(script);
        result.assert_status("declined", 1);
        // The first tool result is the answer to the plan.
        (self.model.tool_results().split_off(1), result)
    }

    /// Has the model run a shell line in the sandbox. Returns what the model is shown: the exit
    /// status, and then the output.
    #[track_caller]
    pub fn run_in_sandbox(&self, line: &str) -> String {
        let (mut tool_results, _) = self.run_tool_calls(vec![shell(line)]);
        tool_results.remove(0)
    }

    /// Asserts that none of `secrets` is in a request to the model, or in a file that Patchproof or
    /// its commands could have written.
    #[track_caller]
    pub fn assert_no_leak_of(&self, secrets: &[&str]) {
        let alternatives: Vec<_> = secrets.iter().map(|secret| regex::escape(secret)).collect();
        let any_secret = regex::bytes::Regex::new(&alternatives.join("|")).unwrap();

        for folder in ["patchproof-home", "tmp", "clone"] {
            for (path, bytes) in machine::files_under(&self.root.join(folder)) {
                assert!(!any_secret.is_match(&bytes), "{path:?} holds a credential");
            }
        }
        for request in self.model.requests() {
            let has_secret = any_secret.is_match(request.to_string().as_bytes());
            assert!(!has_secret, "a request holds a credential");
        }
    }

    /// Returns the contents that a file of the clone has after `git apply` of a run's patch. The
    /// patch is taken out again.
    pub fn read_patched_file(&self, result: &CommandResult, path: &str) -> Vec<u8> {
        let patch = result.json["patch"].as_str().unwrap();
        self.git(&["apply", "--whitespace=nowarn", patch]);
        let contents = fs::read(self.clone.join(path)).unwrap();
        self.git(&["apply", "--whitespace=nowarn", "--reverse", patch]);
        contents
    }
}

/// Returns the cache of compiled plugins. All tests share it, because compiling a component takes
/// seconds in a debug build.
pub fn shared_plugin_cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugins")
}

fn default_variables(root: &Path, model_url: &str, github_url: &str) -> BTreeMap<String, String> {
    let in_root = |folder: &str| root.join(folder).display().to_string();
    let variables = [
        ("PATH", machine::search_path().to_owned()),
        ("HOME", in_root("home")),
        ("TMPDIR", in_root("tmp")),
        ("PATCHPROOF_HOME", in_root("patchproof-home")),
        ("LLM_MODEL", "local/fake".into()),
        ("LLM_BASE_URL", format!("{model_url}/v1")),
        ("LLM_API_KEY", MODEL_API_KEY.into()),
        ("GITHUB_TOKEN", TOKEN.into()),
        ("GITHUB_API_URL", format!("{github_url}/api/v3")),
        ("SKILLS_API_URL", github_url.into()),
        ("PIP_NO_INDEX", "1".into()),
        // Mutants cost test runs, so only the tests that are about them turn them on.
        ("PATCHPROOF_MUTANTS", "false".into()),
    ];
    variables
        .map(|(name, value)| (name.to_owned(), value))
        .into()
}

/// How a `patchproof` command ended, and what it printed.
pub struct CommandResult {
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
    /// This is `stdout` parsed as JSON, or null if it is not JSON.
    pub json: Value,
}

impl CommandResult {
    /// Asserts the `status` in the JSON output, and the exit code.
    #[track_caller]
    pub fn assert_status(&self, status: &str, exit_code: i32) -> &Self {
        let transcript = format!("{}\n{}", self.stderr, self.stdout);
        assert_eq!(self.json["status"], status, "{transcript}");
        assert_eq!(self.exit_code, exit_code, "{transcript}");
        self
    }

    /// Returns the reason for a failure and the hint on what to do next, joined by a space. Every
    /// failure must have both.
    #[track_caller]
    pub fn reason_and_hint(&self) -> String {
        let reason = self.json["reason"].as_str().unwrap();
        let hint = self.json["hint"].as_str().expect("a next step");
        format!("{reason} {hint}")
    }

    /// Returns the tests in one of the evidence's lists, such as `fixed`. Each is given by the last
    /// part of its id.
    pub fn test_names(&self, list: &str) -> Vec<&str> {
        let findings = self.json["evidence"][list].as_array().unwrap();
        findings
            .iter()
            .map(|finding| finding["id"].as_str().unwrap())
            .map(|id| id.rsplit("::").next().unwrap())
            .collect()
    }

    /// Returns the id of the run.
    pub fn run_id(&self) -> &str {
        self.json["run_id"].as_str().unwrap()
    }

    /// Reads the file whose path is in a field of the JSON output, such as `patch`.
    pub fn read_output_file(&self, field: &str) -> String {
        let path = self.json[field].as_str().unwrap();
        String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned()
    }

    /// Reads the file in which the run has stored its test runs.
    pub fn read_observations(&self) -> String {
        let patch_path = Path::new(self.json["patch"].as_str().unwrap());
        fs::read_to_string(patch_path.with_file_name("observations.json")).unwrap()
    }

    /// Returns the events in the run's journal.
    pub fn journal(&self, world: &World) -> Vec<Value> {
        let run_folder = world.root.join("patchproof-home/runs").join(self.run_id());
        let journal = fs::read_to_string(run_folder.join("journal.jsonl")).unwrap();
        journal
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// Returns the stages that the run went through, separated by spaces.
    pub fn visited_stages(&self, world: &World) -> String {
        let journal = self.journal(world);
        let stages: Vec<_> = journal
            .iter()
            .filter_map(|event| event["stage"].as_str())
            .collect();
        stages.join(" ")
    }
}
