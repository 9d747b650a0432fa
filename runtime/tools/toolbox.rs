//! Carries out the model's actions in the private copy.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::background::SharedBench;
use super::draft::Draft;
use super::{Action, Library, edit, read, search, structure, symbols};
use crate::context::{File, Guide, Index};
use crate::evidence::{Bench, Progress};
use crate::plugin::first_syntax_error;
use crate::text;
use crate::workspace::{Entry, Files, Scratch, Tree};

pub(super) const LARGEST_FILE: u64 = 16 << 20;
const COMMAND_OUTPUT_BYTES: usize = 10_000;

pub struct Toolbox {
    pub bench: SharedBench,
    pub base: Tree,
    pub draft: Draft,
    guide: Guide,
    library: Library,
    files: Files,
    /// The model's own home and caches, which the evidence never sees.
    scratch: Scratch,
}

/// A tool's answer for the model. `Err` is the model's mistake, not the run's.
pub type Answer = Result<String, String>;
type Listener<'a> = &'a dyn Fn(Progress);

fn answer(result: Result<String>) -> Answer {
    result.map_err(|error| format!("{error:#}"))
}

impl Toolbox {
    pub fn new(
        bench: Bench,
        guide: Guide,
        library: Library,
        allow_protected: bool,
        take_baselines: bool,
    ) -> Result<Self> {
        let (base, files) = (bench.base.clone(), Files::open(bench.copy.files().root())?);
        let (draft, scratch) = (Draft::new(&base, allow_protected), Scratch::new()?);
        Ok(Self { bench: SharedBench::new(bench, take_baselines), base, draft, guide, library, files, scratch })
    }

    /// Without `may_edit`, the patch stays as it is.
    pub fn act(&mut self, action: &Action, may_edit: bool, progress: Listener) -> Result<Answer> {
        let earlier = self.draft.tree.clone();
        let answer = self.carry_out(action, may_edit, progress)?;
        self.guide.index.take_warnings().into_iter().for_each(|text| progress(Progress::Warning { text }));

        let mut reached = Vec::from_iter(action.path().and_then(|path| self.files.resolve(path).ok()));
        if earlier.id() != self.draft.tree.id() {
            reached.extend(earlier.differences(&self.draft.tree));
        }
        Ok(answer.map(|said| {
            let instructions: Vec<_> = reached.iter().flat_map(|path| self.guide.instructions.reaching(path)).collect();
            match &instructions[..] {
                [] => said,
                _ => format!(
                    "{said}\n\nThe project's instructions for work in this folder:\n{}",
                    instructions.join("\n")
                ),
            }
        }))
    }

    fn carry_out(&mut self, action: &Action, may_edit: bool, progress: Listener) -> Result<Answer> {
        match action {
            _ if action.edits() && !may_edit => Ok(Err("Edits wait until you have called submit_plan.".into())),
            Action::ReadFile { path, start_line, end_line } => {
                Ok(answer(read::file(&self.files, path, *start_line, *end_line)))
            }
            Action::ListDirectory { path } => Ok(answer(read::folder(&self.files, path))),
            Action::SearchCode { pattern, path, context } => {
                let paths = search::paths_within(&self.files, &self.draft.tree, path.as_deref());
                Ok(answer(paths.and_then(|paths| search::search(&self.files, &paths, pattern, context.unwrap_or(0)))))
            }
            Action::FindSymbol { name, path } => {
                Ok(self.consult(path.as_deref(), |index, files| symbols::find(index, files, name)))
            }
            Action::OutlineFile { path } => {
                let real = self.files.resolve(path);
                Ok(self.consult(None, |index, files| symbols::outline(index, files, &real?.to_string_lossy())))
            }
            Action::SearchStructure { pattern, path } => {
                Ok(self.consult(path.as_deref(), |index, files| structure::search(index, files, pattern)))
            }
            Action::ReadSkill { name, path, start_line } => {
                Ok(answer(self.library.read(name, path.as_deref(), start_line.unwrap_or(1))))
            }
            Action::RunCommand { command } => self.run_command(command, may_edit, progress),
            Action::RunTests { files, name } => {
                self.run_tests(files.as_deref().unwrap_or_default(), name.as_deref(), progress)
            }
            Action::StrReplaceInFile { path, old_str, new_str } => {
                self.edit(progress, |own| own.replace(path, old_str, new_str))
            }
            Action::WriteFile { path, content } => self.edit(progress, |own| own.write(path, content)),
            Action::DeleteFile { path } => self.edit(progress, |own| own.delete(path)),
        }
    }

    /// Asks the index about the patched tree's files that lie `within` a path.
    fn consult(&mut self, within: Option<&str>, ask: impl FnOnce(&mut Index, &[File]) -> Result<String>) -> Answer {
        answer(search::paths_within(&self.files, &self.draft.tree, within).and_then(|paths| {
            let (paths, mut files) = (HashSet::<&str>::from_iter(paths), self.guide.index.files(&self.draft.tree));
            files.retain(|file| paths.contains(file.path));
            ask(&mut self.guide.index, &files)
        }))
    }

    /// Adds files that a command made to the patch: all of them, or none.
    pub fn keep(&mut self, paths: &[String], progress: Listener) -> Result<Answer> {
        self.edit(progress, |own| {
            let mut check = |path: &String| -> Result<PathBuf> {
                let real = own.files.resolve_name(path)?;
                own.files.read(&own.files.resolve(path)?, LARGEST_FILE)?;
                own.draft.check_editable(&real).map(|()| real)
            };
            paths
                .iter()
                .map(&mut check)
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .for_each(|path| own.draft.follow(path));
            Ok(String::new())
        })
    }

    /// Formats the changed files and checks their types, where the project's settings say how.
    /// Gives the complaints.
    pub fn tidy(&mut self, progress: Listener) -> Result<Vec<String>> {
        let (bench, changed) = (self.bench.get(progress)?, self.base.differences(&self.draft.tree));
        let mut complaints = bench.try_checker(|wishes| wishes.formatter.as_deref(), &changed, &self.scratch)?;
        self.draft.absorb_only(&mut bench.copy, &changed)?;
        complaints.extend(bench.try_checker(|wishes| wishes.type_checker.as_deref(), &changed, &self.scratch)?);
        self.draft.discard(&mut bench.copy)?;
        Ok(complaints)
    }

    /// A syntax error that the edit brings is reported, and the edit stays.
    fn edit(&mut self, progress: Listener, change: impl FnOnce(&mut Self) -> Result<String>) -> Result<Answer> {
        self.bench.get(progress)?;
        let (earlier, result) = (self.draft.tree.clone(), answer(change(self)));
        self.draft.absorb(&mut self.bench.get(progress)?.copy)?;
        let error_in = |tree: &Tree, path: &Path| first_syntax_error(path, &tree.read(path, 1 << 20)?);
        // A grammar can lag behind its language, so a file that never parsed is not judged.
        let broken =
            earlier.differences(&self.draft.tree).into_iter().filter(|path| error_in(&self.base, path).is_none());
        let complaints = broken.filter_map(|path| {
            let (line, name) = (error_in(&self.draft.tree, &path)?, path.to_str()?);
            let excerpt = read::file(&self.files, name, Some(line.saturating_sub(2)), Some(line + 3)).ok()?;
            Some(format!("\nBut {name} now has a syntax error near line {line}:\n{excerpt}"))
        });
        Ok(result.map(|said| said.trim_end().to_owned() + &complaints.collect::<String>()))
    }

    fn editable(&mut self, path: &str) -> Result<PathBuf> {
        let real = self.files.resolve(path)?;
        self.draft.check_editable(&real).map(|()| real)
    }

    fn replace(&mut self, path: &str, old: &str, new: &str) -> Result<String> {
        let real = self.editable(path)?;
        let edited = edit::replace(&self.files.read(&real, LARGEST_FILE)?, old, new)?;
        self.files.write(&real, &edited.contents)?;
        let outside = self.draft.tree.entry(&real).is_none();
        let note = if outside {
            " This file is not part of the patch; name it in finish_step's `keep` to add it."
        } else {
            ""
        };
        Ok(format!("Edited {path}.{note}\n{}", edited.excerpt))
    }

    fn write(&mut self, path: &str, content: &str) -> Result<String> {
        let (real, files) = (self.editable(path)?, &self.files);
        let contents = if files.is_absent(&real) {
            content.into()
        } else {
            edit::rewrite(&files.read(&real, LARGEST_FILE)?, content)?
        };
        // Git refuses some names that the file system takes.
        self.draft.tree.with([(real.clone(), Some(self.draft.tree.store(&contents, Entry::FILE)?))])?;
        files.write(&real, &contents)?;
        self.draft.follow(real);
        Ok(format!("Wrote {path} ({}).", text::counted(content.lines().count(), "line")))
    }

    fn delete(&mut self, path: &str) -> Result<String> {
        let real = self.files.resolve_name(path)?;
        self.draft.check_editable(&real)?;
        self.files.delete(&real)?;
        Ok(format!("Deleted {path}."))
    }

    /// A manifest of the model's that does not install is its mistake to mend.
    fn install_new_dependencies(&mut self, progress: Listener) -> Result<Result<(), String>> {
        let bench = self.bench.get(progress)?;
        let installed = bench.follow_manifests(&self.draft.tree, progress).map_err(|error| format!("{error:#}"));
        bench.sandbox.interrupt.check().map(|()| installed)
    }

    fn run_command(&mut self, command: &str, may_edit: bool, progress: Listener) -> Result<Answer> {
        if let Err(problem) = self.install_new_dependencies(progress)? {
            return Ok(Err(problem));
        }
        let bench = self.bench.get(progress)?;
        let finished = bench.shell(command, &self.scratch, COMMAND_OUTPUT_BYTES)?;
        let ending =
            finished.status.map_or("stopped at the time limit".into(), |status| format!("exit status {status}"));
        let mut lines = vec![ending, finished.output.trim_end().to_owned()];
        let (label, changed) = if may_edit {
            let earlier = self.draft.tree.clone();
            lines.extend(self.draft.absorb(&mut bench.copy)?.into_iter().take(5));
            ("This changed the patch, in", earlier.differences(&self.draft.tree))
        } else {
            ("Edits wait until you have called submit_plan. Undone", self.draft.discard(&mut bench.copy)?)
        };
        if !changed.is_empty() {
            let names: Vec<_> = changed.iter().map(|path| path.to_string_lossy()).collect();
            lines.push(format!("{label}: {}", text::start(&names.join(", "), 1000)));
        }
        lines.retain(|line| !line.is_empty());
        Ok(Ok(lines.join("\n")))
    }

    fn run_tests(&mut self, files: &[String], name: Option<&str>, progress: Listener) -> Result<Answer> {
        let check = |file: &String| -> Result<String> {
            let real = self.files.resolve(file)?;
            ensure!(!self.files.is_absent(&Path::new(".").join(&real)), "{file} does not exist");
            Ok(real.to_string_lossy().into_owned())
        };
        let files = match files.iter().map(check).collect::<Result<Vec<_>>>() {
            Ok(files) if files.is_empty() && name.is_some() => return Ok(Err("`name` needs `files`.".into())),
            Ok(files) => files,
            Err(error) => return Ok(answer(Err(error))),
        };
        if let Err(problem) = self.install_new_dependencies(progress)? {
            return Ok(Err(problem));
        }
        let bench = self.bench.get(progress)?;
        let results = bench.try_tests(&self.draft.tree, &self.scratch, &files, name)?;
        let place = |label| if results.len() > 1 { format!("{label}: ") } else { String::new() };
        let report: Vec<_> = results.iter().map(|(chosen, suite)| place(chosen.label()) + &suite.to_text()).collect();
        // Whatever tests write, to tracked files too, is a by-product.
        self.draft.discard(&mut bench.copy)?;
        Ok(if report.is_empty() { Err("No project holds those files.".into()) } else { Ok(report.join("\n")) })
    }
}
