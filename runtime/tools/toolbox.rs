//! Carries out the model's actions in the private copy.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::draft::Draft;
use super::{Action, edit, read, search};
use crate::evidence::Bench;
use crate::text;
use crate::workspace::Scratch;

pub(super) const LARGEST_FILE: u64 = 16 << 20;
const COMMAND_OUTPUT_BYTES: usize = 10_000;

pub struct Toolbox {
    pub bench: Bench,
    pub draft: Draft,
    /// The model's own home and caches, which the evidence never sees.
    scratch: Scratch,
}

/// A tool's answer for the model. `Err` is the model's mistake, not the run's.
pub type Answer = Result<String, String>;

impl Toolbox {
    pub fn new(bench: Bench, allow_protected: bool) -> Result<Self> {
        Ok(Self { draft: Draft::new(&bench.base, allow_protected), bench, scratch: Scratch::new()? })
    }

    /// Without `may_edit`, the patch stays as it is.
    pub fn act(&mut self, action: &Action, may_edit: bool) -> Result<Answer> {
        let files = self.bench.copy.files();
        let answer = match action {
            _ if action.edits() && !may_edit => return Ok(Err("Edits wait until you have called submit_plan.".into())),
            Action::RunCommand { command } => return self.run_command(command, may_edit),
            Action::RunTests { files, name } => {
                return self.run_tests(files.as_deref().unwrap_or_default(), name.as_deref());
            }
            Action::ReadFile { path, start_line, end_line } => read::file(files, path, *start_line, *end_line),
            Action::ListDirectory { path } => read::folder(files, path),
            Action::SearchCode { pattern, path, context } => {
                search::search(files, &self.draft.tree, pattern, path.as_deref(), context.unwrap_or(0))
            }
            Action::StrReplaceInFile { path, old_str, new_str } => self.replace(path, old_str, new_str),
            Action::WriteFile { path, content } => self.write(path, content),
            Action::DeleteFile { path } => self.delete(path),
        };
        if action.edits() {
            self.draft.absorb(&mut self.bench.copy)?;
        }
        Ok(answer.map_err(|error| format!("{error:#}")))
    }

    /// Adds files that a command made to the patch: all of them, or none.
    pub fn keep(&mut self, paths: &[String]) -> Result<Result<(), String>> {
        let mut check = |path: &String| -> Result<PathBuf> {
            let files = self.bench.copy.files();
            let real = files.resolve_name(path)?;
            files.read(&files.resolve(path)?, LARGEST_FILE)?;
            self.draft.check_editable(&real).map(|()| real)
        };
        match paths.iter().map(&mut check).collect::<Result<Vec<_>>>() {
            Ok(paths) => paths.into_iter().for_each(|path| self.draft.follow(path)),
            Err(error) => return Ok(Err(format!("Cannot keep that: {error:#}."))),
        }
        self.draft.absorb(&mut self.bench.copy).map(|_| Ok(()))
    }

    fn editable(&mut self, path: &str) -> Result<PathBuf> {
        let real = self.bench.copy.files().resolve(path)?;
        self.draft.check_editable(&real).map(|()| real)
    }

    fn replace(&mut self, path: &str, old: &str, new: &str) -> Result<String> {
        let real = self.editable(path)?;
        let files = self.bench.copy.files();
        let edited = edit::replace(&files.read(&real, LARGEST_FILE)?, old, new)?;
        files.write(&real, &edited.contents)?;
        let outside = self.draft.tree.entry(&real).is_none();
        let note = if outside {
            " This file is not part of the patch; name it in finish_step's `keep` to add it."
        } else {
            ""
        };
        Ok(format!("Edited {path}.{note}\n{}", edited.excerpt))
    }

    fn write(&mut self, path: &str, content: &str) -> Result<String> {
        let real = self.editable(path)?;
        let files = self.bench.copy.files();
        let contents = if files.is_absent(&real) {
            content.into()
        } else {
            edit::rewrite(&files.read(&real, LARGEST_FILE)?, content)?
        };
        // Git refuses some names that the file system takes.
        let mode = crate::workspace::Entry::FILE;
        self.draft.tree.with([(real.clone(), Some(self.draft.tree.store(&contents, mode)?))])?;
        files.write(&real, &contents)?;
        self.draft.follow(real);
        Ok(format!("Wrote {path} ({}).", text::counted(content.lines().count(), "line")))
    }

    fn delete(&mut self, path: &str) -> Result<String> {
        let real = self.bench.copy.files().resolve_name(path)?;
        self.draft.check_editable(&real)?;
        self.bench.copy.files().delete(&real)?;
        Ok(format!("Deleted {path}."))
    }

    fn run_command(&mut self, command: &str, may_edit: bool) -> Result<Answer> {
        let finished = self.bench.shell(command, &self.scratch, COMMAND_OUTPUT_BYTES)?;
        let ending =
            finished.status.map_or("stopped at the time limit".into(), |status| format!("exit status {status}"));
        let mut lines = vec![ending, finished.output.trim_end().to_owned()];
        let (label, changed) = if may_edit {
            let earlier = self.draft.tree.clone();
            lines.extend(self.draft.absorb(&mut self.bench.copy)?.into_iter().take(5));
            ("This changed the patch, in", earlier.differences(&self.draft.tree))
        } else {
            ("Edits wait until you have called submit_plan. Undone", self.draft.discard(&mut self.bench.copy)?)
        };
        if !changed.is_empty() {
            let names: Vec<_> = changed.iter().map(|path| path.to_string_lossy()).collect();
            lines.push(format!("{label}: {}", text::start(&names.join(", "), 1000)));
        }
        lines.retain(|line| !line.is_empty());
        Ok(Ok(lines.join("\n")))
    }

    fn run_tests(&mut self, files: &[String], name: Option<&str>) -> Result<Answer> {
        let copy = self.bench.copy.files();
        let check = |file: &String| -> Result<String> {
            let real = copy.resolve(file)?;
            ensure!(!copy.is_absent(&Path::new(".").join(&real)), "{file} does not exist");
            Ok(real.to_string_lossy().into_owned())
        };
        let files = match files.iter().map(check).collect::<Result<Vec<_>>>() {
            Ok(files) if files.is_empty() && name.is_some() => return Ok(Err("`name` needs `files`.".into())),
            Ok(files) => files,
            Err(error) => return Ok(Err(format!("{error:#}"))),
        };
        let report = self.bench.try_tests(&self.draft.tree, &self.scratch, &files, name)?;
        // Whatever tests write, to tracked files too, is a by-product.
        self.draft.discard(&mut self.bench.copy)?;
        Ok(Ok(report))
    }
}
