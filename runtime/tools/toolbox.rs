//! Carries out the model's actions in the private copy.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::background::SharedBench;
use super::draft::Draft;
use super::{Action, Extensions, Library, edit, read, search, structure, symbols};
use crate::context::{File, Guide, Index};
use crate::plugin::first_syntax_error;
use crate::plugin::situation::{Situation, Stage};
use crate::testbed::{Progress, Testbed};
use crate::text;
use crate::workspace::{Entry, Files, Scratch, Tree};

pub(super) const LARGEST_FILE: u64 = 16 << 20;

pub struct Toolbox {
    pub bench: SharedBench,
    pub base: Tree,
    pub draft: Draft,
    guide: Guide,
    library: Library,
    pub(super) extensions: Extensions,
    pub(super) files: Files,
    /// The model's own home and caches, which the evidence never sees.
    pub(super) scratch: Scratch,
}

/// What the model can consult besides the files.
pub struct ToolResources {
    pub guide: Guide,
    pub library: Library,
    pub extensions: Extensions,
}

/// A tool's answer for the model. `Err` is the model's mistake, not the run's.
pub type Answer = Result<String, String>;
pub(super) type Listener<'a> = &'a dyn Fn(Progress);

pub(super) fn answer(result: Result<String>) -> Answer {
    result.map_err(|error| format!("{error:#}"))
}

impl Toolbox {
    pub fn new(
        bench: Testbed,
        ToolResources {
            guide,
            library,
            extensions,
        }: ToolResources,
        allow_protected: bool,
        take_baselines: bool,
    ) -> Result<Self> {
        let (base, files) = (bench.base.clone(), Files::open(bench.copy.files().root())?);
        let (draft, scratch) = (Draft::new(&base, allow_protected), Scratch::new()?);
        Ok(Self {
            bench: SharedBench::new(bench, take_baselines),
            base,
            draft,
            guide,
            library,
            extensions,
            files,
            scratch,
        })
    }

    /// Goes on from a patch that was made elsewhere.
    pub fn adopt(&mut self, tree: &Tree, progress: Listener) -> Result<()> {
        if tree.id() != self.draft.tree.id() {
            self.bench.get(progress)?.copy.switch(tree)?;
            self.base
                .differences(tree)
                .into_iter()
                .for_each(|path| self.draft.follow(path));
            self.draft.tree = tree.clone();
        }
        Ok(())
    }

    /// Gives each folder's instructions again, for a conversation that has not had them.
    pub fn forget_instructions(&mut self) {
        self.guide.instructions.forget();
    }

    /// Outside a step, the patch stays as it is.
    pub fn act(
        &mut self,
        action: &Action,
        situation: &Situation,
        progress: Listener,
    ) -> Result<Answer> {
        let earlier = self.draft.tree.clone();
        let answer = self.carry_out(action, situation, progress)?;
        self.guide
            .index
            .take_warnings()
            .into_iter()
            .for_each(|text| progress(Progress::Warning { text }));

        let mut reached =
            Vec::from_iter(action.path().and_then(|path| self.files.resolve(path).ok()));
        if earlier.id() != self.draft.tree.id() {
            reached.extend(earlier.differences(&self.draft.tree));
        }
        Ok(answer.map(|said| {
            let instructions: Vec<_> = reached
                .iter()
                .flat_map(|path| self.guide.instructions.reaching(path))
                .collect();
            match &instructions[..] {
                [] => said,
                _ => format!(
                    "{said}\n\nThe project's instructions for work in this folder:\n{}",
                    instructions.join("\n")
                ),
            }
        }))
    }

    pub(super) fn carry_out(
        &mut self,
        action: &Action,
        situation: &Situation,
        progress: Listener,
    ) -> Result<Answer> {
        let may_edit = situation.stage == Stage::ExecuteStep;
        match action {
            _ if action.edits() && !may_edit => {
                Ok(Err("Edits wait until you have called submit_plan.".into()))
            }
            Action::ReadFile {
                path,
                start_line,
                end_line,
            } => Ok(answer(read::file(
                &self.files,
                path,
                *start_line,
                *end_line,
            ))),
            Action::ListDirectory { path } => Ok(answer(read::folder(&self.files, path))),
            Action::SearchCode {
                pattern,
                path,
                context,
            } => {
                let paths = search::paths_within(&self.files, &self.draft.tree, path.as_deref());
                Ok(answer(paths.and_then(|paths| {
                    search::search(&self.files, &paths, pattern, context.unwrap_or(0))
                })))
            }
            Action::FindSymbol { name, path } => Ok(self
                .consult(path.as_deref(), |index, files| {
                    symbols::find(index, files, name)
                })),
            Action::OutlineFile { path } => {
                let real = self.files.resolve(path);
                Ok(self.consult(None, |index, files| {
                    symbols::outline(index, files, &real?.to_string_lossy())
                }))
            }
            Action::SearchStructure { pattern, path } => Ok(self
                .consult(path.as_deref(), |index, files| {
                    structure::search(index, files, pattern)
                })),
            Action::ReadSkill {
                name,
                path,
                start_line,
            } => Ok(answer(self.library.read(
                name,
                path.as_deref(),
                start_line.unwrap_or(1),
            ))),
            Action::Extension { name, arguments } => {
                self.use_extension((name, arguments), situation, progress)
            }
            Action::RunCommand { command } => self.run_command(command, may_edit, progress),
            Action::RunTests { files, name } => self.run_tests(
                files.as_deref().unwrap_or_default(),
                name.as_deref(),
                progress,
            ),
            Action::StrReplaceInFile {
                path,
                old_str,
                new_str,
            } => self.edit(progress, |own| own.replace(path, old_str, new_str)),
            Action::WriteFile { path, content } => {
                self.edit(progress, |own| own.write(path, content))
            }
            Action::DeleteFile { path } => self.edit(progress, |own| own.delete(path)),
        }
    }

    /// Asks the index about the patched tree's files that lie `within` a path.
    fn consult(
        &mut self,
        within: Option<&str>,
        ask: impl FnOnce(&mut Index, &[File]) -> Result<String>,
    ) -> Answer {
        answer(
            search::paths_within(&self.files, &self.draft.tree, within).and_then(|paths| {
                let (paths, mut files) = (
                    HashSet::<&str>::from_iter(paths),
                    self.guide.index.files(&self.draft.tree),
                );
                files.retain(|file| paths.contains(file.path));
                ask(&mut self.guide.index, &files)
            }),
        )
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
        let (bench, changed) = (
            self.bench.get(progress)?,
            self.base.differences(&self.draft.tree),
        );
        let mut complaints = bench.try_checker(
            |wishes| wishes.formatter.as_deref(),
            &changed,
            &self.scratch,
        )?;
        self.draft.absorb_only(&mut bench.copy, &changed)?;
        complaints.extend(bench.try_checker(
            |wishes| wishes.type_checker.as_deref(),
            &changed,
            &self.scratch,
        )?);
        self.draft.discard(&mut bench.copy)?;
        Ok(complaints)
    }

    /// A syntax error that the edit brings is reported, and the edit stays.
    fn edit(
        &mut self,
        progress: Listener,
        change: impl FnOnce(&mut Self) -> Result<String>,
    ) -> Result<Answer> {
        self.bench.get(progress)?;
        let (earlier, result) = (self.draft.tree.clone(), answer(change(self)));
        self.draft.absorb(&mut self.bench.get(progress)?.copy)?;
        let error_in =
            |tree: &Tree, path: &Path| first_syntax_error(path, &tree.read(path, 1 << 20)?);
        // A grammar can lag behind its language, so a file that never parsed is not judged.
        let broken = earlier
            .differences(&self.draft.tree)
            .into_iter()
            .filter(|path| error_in(&self.base, path).is_none());
        let complaints = broken.filter_map(|path| {
            let (line, name) = (error_in(&self.draft.tree, &path)?, path.to_str()?);
            let excerpt = read::file(
                &self.files,
                name,
                Some(line.saturating_sub(2)),
                Some(line + 3),
            )
            .ok()?;
            Some(format!(
                "\nBut {name} now has a syntax error near line {line}:\n{excerpt}"
            ))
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
        self.draft.tree.with([(
            real.clone(),
            Some(self.draft.tree.store(&contents, Entry::FILE)?),
        )])?;
        files.write(&real, &contents)?;
        self.draft.follow(real);
        Ok(format!(
            "Wrote {path} ({}).",
            text::counted(content.lines().count(), "line")
        ))
    }

    fn delete(&mut self, path: &str) -> Result<String> {
        let real = self.files.resolve_name(path)?;
        self.draft.check_editable(&real)?;
        self.files.delete(&real)?;
        Ok(format!("Deleted {path}."))
    }
}
