//! Runs the `git` program on a temporary index, for the work in which libgit2 differs from it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};
use git2::Oid;
use tempfile::TempDir;

use super::checkout::Checkout;
use super::objects::ObjectStore;

/// Git needs the variables that start like this to find the user's settings.
const SETTINGS_VARIABLE_PREFIXES: [&str; 4] =
    ["HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_", "GIT_ATTR_"];

/// With these settings, git starts no hook and writes no file beside the user's index.
const FIXED_SETTINGS: [&str; 5] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=",
    "core.splitIndex=false",
    "core.untrackedCache=false",
    "core.safecrlf=false",
];

/// The installed `git`, with the variables that lead it to the user's settings.
pub struct GitProgram {
    path: PathBuf,
    settings_variables: BTreeMap<String, String>,
}

impl GitProgram {
    /// `host_variables` are all of the user's environment variables.
    pub fn new(path: PathBuf, host_variables: &BTreeMap<String, String>) -> Self {
        let mut settings_variables = host_variables.clone();
        settings_variables.retain(|name, _| {
            let mut prefixes = SETTINGS_VARIABLE_PREFIXES.iter();
            prefixes.any(|prefix| name.starts_with(prefix))
        });
        Self {
            path,
            settings_variables,
        }
    }
}

/// An index that starts empty and is deleted at the end, and a way to run git's commands on it.
///
/// New objects go to the object store, so these commands add nothing to the user's clone.
pub struct TemporaryIndex {
    program: PathBuf,
    variables: BTreeMap<String, OsString>,
    /// Each of these is passed with `-c`, and overrides git's configuration.
    settings: Vec<OsString>,
    current_folder: PathBuf,
    folder: TempDir,
}

impl TemporaryIndex {
    /// Makes an index with no working tree, to which none of the user's settings apply.
    pub fn for_store(git: &GitProgram, objects: &ObjectStore) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let variables = [
            ("GIT_DIR", objects.git_folder().into()),
            ("GIT_OBJECT_DIRECTORY", objects.objects_folder().into()),
            ("GIT_INDEX_FILE", folder.path().join("index").into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("GIT_NO_REPLACE_OBJECTS", "1".into()),
            // In a partial clone, git would otherwise fetch the objects that it misses.
            ("GIT_NO_LAZY_FETCH", "1".into()),
            ("GIT_ALLOW_PROTOCOL", "none".into()),
        ];
        Ok(Self {
            program: git.path.clone(),
            variables: variables.map(|(name, value)| (name.into(), value)).into(),
            settings: FIXED_SETTINGS.map(OsString::from).into(),
            current_folder: folder.path().into(),
            folder,
        })
    }

    /// Makes an index for the working tree of `checkout`, to which the user's settings apply.
    pub fn for_checkout(
        git: &GitProgram,
        objects: &ObjectStore,
        checkout: &Checkout,
    ) -> Result<Self> {
        let mut index = Self::for_store(git, objects)?;
        index.current_folder = checkout.root().into();

        let variables = &mut index.variables;
        variables.remove("GIT_CONFIG_NOSYSTEM");
        variables.insert("GIT_DIR".into(), checkout.git().path().into());
        variables.insert("GIT_WORK_TREE".into(), checkout.root().into());
        for (name, value) in &git.settings_variables {
            variables.insert(name.clone(), value.into());
        }
        Ok(index)
    }

    /// Returns the index's file.
    pub fn file(&self) -> PathBuf {
        self.folder().join("index")
    }

    /// Returns the folder that holds the index, and that is deleted along with it.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Overrides one key of git's configuration for all later commands.
    pub fn configure(&mut self, key: &[u8], value: &str) -> Result<()> {
        // Git would take the rest of such a key for the value, and leave the real key as it is.
        ensure!(
            !key.contains(&b'='),
            "git's setting {} cannot be overridden, because its name holds =",
            String::from_utf8_lossy(key)
        );
        let setting = [key, b"=", value.as_bytes()].concat();
        self.settings.push(OsStr::from_bytes(&setting).into());
        Ok(())
    }

    /// Runs git with `input` as its standard input. If git fails, its complaint is the error.
    pub fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Output> {
        // Unlike a pipe, a file cannot fill up while git waits for its output to be read.
        let mut input_file: File = tempfile::tempfile_in(self.folder())?;
        input_file.write_all(input)?;
        input_file.rewind()?;

        #[expect(
            clippy::disallowed_methods,
            reason = "this is the user's program, not a repository's"
        )]
        let mut command = Command::new(&self.program);
        for setting in &self.settings {
            command.arg("-c").arg(setting);
        }
        let output = command
            .args(arguments)
            .env_clear()
            .envs(&self.variables)
            .current_dir(&self.current_folder)
            .stdin(input_file)
            .output()
            .with_context(|| format!("cannot start {}", self.program.display()))?;

        ensure!(output.status.success(), complaint(&output));
        Ok(output)
    }

    /// Runs a command that is given `-z`, and returns the fields that it prints.
    pub fn list(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<Vec<u8>>> {
        let output = self.run(arguments, input)?.stdout;
        let Some(fields) = output.strip_suffix(b"\0") else {
            return Ok(Vec::new());
        };
        Ok(fields.split(|byte| *byte == 0).map(Vec::from).collect())
    }

    /// Writes the index to the object store as a tree, and returns the tree's id.
    pub fn write_tree(&self) -> Result<Oid> {
        // A partial clone may lack the contents of files that did not change.
        let output = self.run(&["write-tree", "--missing-ok"], b"")?;
        Ok(String::from_utf8_lossy(&output.stdout).trim().parse()?)
    }
}

/// Puts the first lines of what git printed about a failure on one line.
fn complaint(output: &Output) -> String {
    const MAX_LINES: usize = 4;

    let stderr = String::from_utf8_lossy(&output.stderr);
    let lines: Vec<&str> = stderr
        .lines()
        .map(|line| line.trim_start_matches("error: "))
        .map(|line| line.trim_start_matches("fatal: "))
        .take(MAX_LINES)
        .collect();
    if lines.is_empty() {
        return format!("git ended with {}", output.status);
    }
    lines.join("; ")
}

/// Encodes `paths` as the input of a command that is given `-z --stdin`.
pub fn path_list<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<u8> {
    let mut list = Vec::new();
    for path in paths {
        list.extend(path.as_os_str().as_bytes());
        list.push(0);
    }
    list
}

/// Converts a field that git printed to a path.
pub fn to_path(field: &[u8]) -> PathBuf {
    OsStr::from_bytes(field).into()
}
