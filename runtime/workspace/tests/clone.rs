//! A real clone in a temporary folder, which tests change with lines of shell.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use crate::workspace::{Checkout, GitProgram, ObjectStore, Tree, WorkingTree, read_working_tree};

/// Every script can call `commit`, which commits all files, and `edit N`, which changes line N of
/// the file `lines`.
const FUNCTIONS: &str = r#"
    set -e
    commit() { git add --all; git commit --quiet --allow-empty --message=Change; }
    edit() { sed "s/^$1\$/edited $1/" lines >../edited; cat ../edited >lines; }
"#;

/// The first commit is on `main`. It has the files `lines`, with the numbers 1 to 30, and `old`.
pub struct TestClone {
    folder: TempDir,
}

impl TestClone {
    /// Makes the clone, and runs `script` in it.
    #[track_caller]
    pub fn after(script: &str) -> Self {
        let clone = Self {
            folder: tempfile::tempdir().unwrap(),
        };
        std::fs::create_dir(clone.path("clone")).unwrap();
        let settings = "[user]\nname = Test\nemail = test@example.org\n\
                        [protocol \"file\"]\nallow = always\n";
        std::fs::write(clone.path(".gitconfig"), settings).unwrap();

        clone.shell("git init --quiet -b main; seq 30 >lines; echo old >old; commit");
        clone.shell(script);
        clone
    }

    /// Returns a path in the temporary folder, which has the clone in its folder `clone`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Runs `script` in the clone, and returns its trimmed output.
    #[track_caller]
    #[expect(clippy::disallowed_methods, reason = "this is a test's script")]
    pub fn shell(&self, script: &str) -> String {
        let output = Command::new("sh")
            .args(["-c", &format!("{FUNCTIONS}{script}")])
            .env_clear()
            .env("PATH", std::env::var("PATH").unwrap())
            .envs(self.variables())
            .current_dir(self.path("clone"))
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{script}: {stderr}");
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    fn variables(&self) -> BTreeMap<String, String> {
        BTreeMap::from([
            ("HOME".into(), self.folder.path().display().to_string()),
            ("GIT_CONFIG_NOSYSTEM".into(), "1".into()),
        ])
    }

    pub fn git(&self) -> GitProgram {
        GitProgram::new(self.shell("command -v git").into(), &self.variables())
    }

    pub fn checkout(&self) -> Checkout {
        Checkout::discover(&self.path("clone")).unwrap().unwrap()
    }

    pub fn objects(&self) -> ObjectStore {
        ObjectStore::open(&self.path("store"), Some(&self.checkout())).unwrap()
    }

    pub fn tree_at(&self, revision: &str) -> Tree {
        let commit = self.checkout().commit_at(revision).unwrap();
        Tree::of_commit(&self.objects(), commit).unwrap()
    }

    /// Reads the working tree, and checks that this changes no file of the clone.
    #[track_caller]
    pub fn read(&self) -> Result<WorkingTree> {
        let list_files = "find . -type f -exec cksum {} + | sort";
        let original_files = self.shell(list_files);
        let result = read_working_tree(&self.git(), &self.objects(), &self.checkout());
        assert_eq!(self.shell(list_files), original_files);
        result
    }

    /// Stages everything, and returns the id of the tree that git would then commit.
    pub fn stage_all(&self) -> String {
        self.shell("git add --all; git write-tree")
    }
}
