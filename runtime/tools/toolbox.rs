//! Passes each of the model's actions to the tool that carries it out.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;

use super::action::Action;
use super::answer::{Answer, CallFinding, to_answer};
use super::arguments::{fit_arguments, parse_arguments};
use super::background_testbed::BackgroundTestbed;
use super::draft::Draft;
use super::plugin_tools::PluginTools;
use super::skill_library::SkillLibrary;
use super::work_area::{EDIT_BEFORE_PLAN, WorkArea};
use super::{commands, file_edits, meaning, plugin_calls, read, search, structure, symbols};
use crate::context::{IndexedFile, ProjectContext};
use crate::model::Usage;
use crate::plugin::types::tool::{Situation, Stage};
use crate::testbed::{Testbed, TestbedProgress};
use crate::workspace::{ConfinedFolder, Scratch, Tree};

/// Carries out the model's actions in the private copy, and keeps the patch that results.
pub struct Toolbox {
    /// The testbed owns the private copy and the sandbox.
    pub testbed: BackgroundTestbed,
    /// The repository's files without the patch.
    pub base: Tree,
    /// The patch so far.
    pub draft: Draft,
    project: ProjectContext,
    skill_library: SkillLibrary,
    plugin_tools: PluginTools,
    /// The private copy's files, opened separately so that reading need not wait for the testbed.
    files: ConfinedFolder,
    /// The home folder and caches for the model's commands. The test runs that count as evidence
    /// never see them.
    scratch: Scratch,
    /// What the last action's commands and test runs showed.
    pub findings: Vec<CallFinding>,
}

/// What the model's tools can consult besides the repository's files.
pub struct ToolResources {
    /// The project's index and its instructions for agents.
    pub project: ProjectContext,
    /// The skills that the model can read.
    pub skill_library: SkillLibrary,
    /// The tools that plugins add.
    pub plugin_tools: PluginTools,
}

impl Toolbox {
    /// Creates a toolbox with an empty patch.
    ///
    /// `allow_protected` lets the patch change the configuration of CI and of Patchproof. With
    /// `take_baselines`, the base's tests start in the background.
    pub fn new(
        testbed: Testbed,
        resources: ToolResources,
        allow_protected: bool,
        take_baselines: bool,
    ) -> Result<Self> {
        let base = testbed.base.clone();
        let files = ConfinedFolder::open(testbed.copy.files().root())?;
        let draft = Draft::new(&base, allow_protected);
        let scratch = Scratch::new()?;

        Ok(Self {
            testbed: BackgroundTestbed::new(testbed, take_baselines),
            base,
            draft,
            project: resources.project,
            skill_library: resources.skill_library,
            plugin_tools: resources.plugin_tools,
            files,
            scratch,
            findings: Vec::new(),
        })
    }

    /// Continues from a patch that was made elsewhere, such as before a run was resumed. `tree` is
    /// the base with that patch applied.
    pub fn adopt_patch(&mut self, tree: &Tree, progress: &dyn Fn(TestbedProgress)) -> Result<()> {
        if tree.id() == self.draft.tree.id() {
            return Ok(());
        }

        self.testbed.wait(progress)?.copy.switch(tree)?;
        for path in self.base.changed_paths(tree) {
            self.draft.track(path);
        }
        self.draft.tree = tree.clone();
        Ok(())
    }

    /// Makes the tools give each folder's instructions again, as a new conversation needs.
    pub fn reset_instructions(&mut self) {
        self.project.instructions.reset_to_root();
    }

    /// Carries out one action. It can change the patch only while a step of the plan is executed.
    ///
    /// The first time that an action succeeds in a folder, the project's instructions for that
    /// folder are added to the answer.
    pub fn run_action(
        &mut self,
        action: &Action,
        situation: &Situation,
        progress: &dyn Fn(TestbedProgress),
    ) -> Result<Answer> {
        self.findings.clear();
        let previous_tree = self.draft.tree.clone();
        let answer = self.dispatch(action, situation, progress)?;
        for text in self.project.take_warnings() {
            progress(TestbedProgress::Warning { text });
        }

        let touched_paths = self.touched_paths(action, &previous_tree);
        Ok(answer.map(|output| self.append_instructions(output, &touched_paths)))
    }

    /// Calls a plugin's tool with its name and JSON arguments.
    ///
    /// The outer error ends the run. The middle one is a failure of the plugin, such as a panic.
    pub fn call_plugin_tool(
        &mut self,
        (name, arguments): (&str, &str),
        situation: &Situation,
        progress: &dyn Fn(TestbedProgress),
    ) -> Result<Result<Answer>> {
        let Some(tool) = self.plugin_tools.find(name).cloned() else {
            return Ok(Ok(Err(format!("There is no tool named {name:?}."))));
        };
        let arguments = match parse_arguments(arguments) {
            Ok(arguments) => fit_arguments(arguments, &tool.spec.parameters).to_string(),
            Err(problem) => return Ok(Ok(Err(problem))),
        };
        let area = &mut self.work_area(progress);
        plugin_calls::call_tool(area, &tool.plugin, name, &arguments, situation)
    }

    /// Adds files that a command created to the patch. If one of them cannot be added, none is.
    pub fn add_to_patch(
        &mut self,
        paths: &[String],
        progress: &dyn Fn(TestbedProgress),
    ) -> Result<Answer> {
        file_edits::add_to_patch(&mut self.work_area(progress), paths)
    }

    /// Returns what the embedding model has used since the last call.
    pub fn take_embedding_usage(&mut self) -> Option<Usage> {
        self.project.take_embedding_usage()
    }

    /// Whether some skill has instructions that the model can read.
    pub fn has_readable_skills(&self) -> bool {
        self.skill_library.overview().is_some()
    }

    /// Whether the patch removes any of the base's files.
    pub fn removes_files(&self) -> bool {
        let mut paths = self.base.files().keys();
        paths.any(|path| self.draft.tree.entry(path).is_none())
    }

    /// Runs the configured formatter on the changed files. Returns its output if it failed.
    pub fn format(&mut self, progress: &dyn Fn(TestbedProgress)) -> Result<Vec<String>> {
        commands::format(&mut self.work_area(progress))
    }

    /// Runs the checks and the configured type checker. Returns what they have to say to the model.
    pub fn check(&mut self, progress: &dyn Fn(TestbedProgress)) -> Result<Vec<String>> {
        commands::check(&mut self.work_area(progress))
    }

    /// Carries out one action, and leaves the folders' instructions to be shown by a later one.
    pub fn dispatch(
        &mut self,
        action: &Action,
        situation: &Situation,
        progress: &dyn Fn(TestbedProgress),
    ) -> Result<Answer> {
        let may_edit = situation.stage == Stage::ExecuteStep;

        let answer = match action {
            Action::ReadFile {
                path,
                start_line,
                end_line,
            } => to_answer(read::read_file(&self.files, path, *start_line, *end_line)),
            Action::ListDirectory { path } => to_answer(read::list_directory(&self.files, path)),
            Action::ReadSkill {
                name,
                path,
                start_line,
            } => {
                let start_line = start_line.unwrap_or(1);
                to_answer(self.skill_library.read(name, path.as_deref(), start_line))
            }

            Action::SearchCode {
                pattern,
                path,
                context,
                ignore_case,
            } => {
                let query = search::Query {
                    pattern,
                    context_lines: context.unwrap_or(0),
                    ignores_case: ignore_case.unwrap_or(false),
                };
                to_answer(self.search_code(&query, path.as_deref()))
            }
            Action::FindSymbol { name, path } => to_answer(self.find_symbol(name, path.as_deref())),
            Action::OutlineFile { path } => to_answer(self.outline_file(path)),
            Action::SearchStructure { pattern, path } => {
                to_answer(self.search_structure(pattern, path.as_deref()))
            }
            Action::SearchByMeaning { query, path } => {
                to_answer(self.search_by_meaning(query, path.as_deref()))
            }

            Action::StrReplaceInFile { .. }
            | Action::WriteFile { .. }
            | Action::DeleteFile { .. }
                if !may_edit =>
            {
                Err(EDIT_BEFORE_PLAN.into())
            }
            Action::StrReplaceInFile {
                path,
                old_str,
                new_str,
                replace_all,
            } => {
                let replace = match replace_all {
                    Some(true) => file_edits::replace_all,
                    _ => file_edits::replace,
                };
                replace(&mut self.work_area(progress), path, old_str, new_str)?
            }
            Action::WriteFile { path, content } => {
                file_edits::write(&mut self.work_area(progress), path, content)?
            }
            Action::DeleteFile { path } => file_edits::delete(&mut self.work_area(progress), path)?,

            Action::RunCommand { command } => {
                commands::run_shell_line(&mut self.work_area(progress), command, may_edit)?
            }
            Action::RunTests { files, name } => {
                let files = files.as_deref().unwrap_or_default();
                commands::run_tests(&mut self.work_area(progress), files, name.as_deref())?
            }
            Action::PluginTool { name, arguments } => self
                .call_plugin_tool((name, arguments), situation, progress)?
                .unwrap_or_else(|error| report_plugin_failure(&error, progress)),
        };
        Ok(answer)
    }

    fn search_code(&self, query: &search::Query, scope: Option<&str>) -> Result<String> {
        let paths = search::paths_in_scope(&self.files, &self.draft.tree, scope)?;
        search::search_code(&self.files, &paths, query)
    }

    fn find_symbol(&mut self, name: &str, scope: Option<&str>) -> Result<String> {
        let files = indexed_files(&mut self.project, &self.files, &self.draft.tree, scope)?;
        symbols::find_symbol(&mut self.project.index, &files, name)
    }

    fn outline_file(&mut self, path: &str) -> Result<String> {
        // Resolving the file's imports takes all of the project's files.
        let files = indexed_files(&mut self.project, &self.files, &self.draft.tree, None)?;
        let real_path = self.files.resolve(path)?;
        let index = &mut self.project.index;
        symbols::outline_file(index, &files, &real_path.to_string_lossy())
    }

    fn search_structure(&mut self, pattern: &str, scope: Option<&str>) -> Result<String> {
        let files = indexed_files(&mut self.project, &self.files, &self.draft.tree, scope)?;
        structure::search_structure(&self.project.index, &files, pattern)
    }

    fn search_by_meaning(&mut self, query: &str, scope: Option<&str>) -> Result<String> {
        let paths = search::paths_in_scope(&self.files, &self.draft.tree, scope)?;
        let files = self.project.index.index_tree(&self.draft.tree);
        meaning::search_by_meaning(&mut self.project, &files, &HashSet::from_iter(paths), query)
    }

    /// Returns the path that an action names, and the paths that it changed.
    fn touched_paths(&self, action: &Action, previous_tree: &Tree) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        if let Some(path) = action.path()
            && let Ok(real_path) = self.files.resolve(path)
        {
            paths.push(real_path);
        }
        if previous_tree.id() != self.draft.tree.id() {
            paths.extend(previous_tree.changed_paths(&self.draft.tree));
        }
        paths
    }

    /// Adds the instructions that apply to `paths` and that the model has not been given yet.
    fn append_instructions(&mut self, output: String, paths: &[PathBuf]) -> String {
        let instructions: Vec<String> = paths
            .iter()
            .flat_map(|path| self.project.instructions.take_new_for(path))
            .collect();
        if instructions.is_empty() {
            return output;
        }

        let instructions = instructions.join("\n");
        format!("{output}\n\nThe project's instructions for work in this folder:\n{instructions}")
    }

    fn work_area<'a>(&'a mut self, progress: &'a dyn Fn(TestbedProgress)) -> WorkArea<'a> {
        WorkArea {
            testbed: &mut self.testbed,
            base: &self.base,
            draft: &mut self.draft,
            files: &self.files,
            scratch: &self.scratch,
            findings: &mut self.findings,
            progress,
        }
    }
}

/// Indexes `tree`, and returns its files that lie in `scope`, which is a tool's `path` argument.
fn indexed_files<'a>(
    project: &mut ProjectContext,
    files: &ConfinedFolder,
    tree: &'a Tree,
    scope: Option<&str>,
) -> Result<Vec<IndexedFile<'a>>> {
    let paths: HashSet<&str> = HashSet::from_iter(search::paths_in_scope(files, tree, scope)?);
    let mut indexed_files = project.index.index_tree(tree);
    indexed_files.retain(|file| paths.contains(file.path));
    Ok(indexed_files)
}

/// A plugin that fails does not end the run. The user gets a warning, and the model is told to
/// manage without the tool.
fn report_plugin_failure(error: &anyhow::Error, progress: &dyn Fn(TestbedProgress)) -> Answer {
    progress(TestbedProgress::Warning {
        text: format!("{error:#}"),
    });
    Err(format!("Go on without this tool, as {error:#}"))
}
