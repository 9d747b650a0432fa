//! Calls a runner plugin, which knows one test framework.

use std::sync::Arc;

use anyhow::Result;

use super::adapter::{RunnerAdapter, TreesAdapter};
use super::call::Call;
use super::engine::Engine;
use super::loader;
use super::recipe_reader::RecipeReader;
use super::types::runner::{
    Change, Invocation, Output, Places, Project, Report, Selection, Settings, Setup, Split,
};
use super::types::trees::{ManifestEntries, SetupDetails, TreeProject};
use crate::digest;
use crate::failure::FailureKind;
use crate::workspace::Tree;

/// A loaded component of the `runner` world.
///
/// A runner only describes commands and reads their output; the host runs them. In each call, the
/// plugin can read the files of `tree`. Every error names the plugin and the call.
#[derive(Clone)]
pub struct Runner {
    pub name: String,
    /// This is a hash of the component, for the keys of caches that depend on its answers.
    pub digest: String,
    engine: Engine,
    adapter: Arc<dyn RunnerAdapter>,
    /// A plugin that was built for 0.1.0 lacks these exports.
    trees: Option<Arc<dyn TreesAdapter>>,
    /// This is set if the runner also reads recipes.
    pub recipe_reader: Option<RecipeReader>,
}

impl Runner {
    /// Compiles and links the component, without running any of its code.
    pub fn load(engine: &Engine, name: &str, wasm: &[u8]) -> Result<Self> {
        loader::load(engine, name, wasm, "runner", |bindings, component| {
            let recipe_reader = RecipeReader::adapt(engine, name, bindings, component.clone())?;
            Ok(Self {
                name: name.to_owned(),
                digest: digest::sha256_hex([wasm]),
                engine: engine.clone(),
                adapter: bindings.adapt_runner(component.clone())?,
                trees: bindings.adapt_trees(component)?,
                recipe_reader,
            })
        })
    }

    /// Asks for the projects in `tree` that this runner can test.
    pub fn detect(&self, tree: &Tree) -> Result<Vec<Project>> {
        self.adapter
            .detect(self.new_call(tree))?
            .map_err(|cause| self.call_error("detect", &cause))
    }

    /// Asks how to install what the project's tests need.
    pub fn prepare(
        &self,
        tree: &Tree,
        project: &Project,
        settings: &Settings,
        places: &Places,
    ) -> Result<Setup> {
        self.adapter
            .prepare(self.new_call(tree), project, settings, places)?
            .map_err(|cause| self.call_error("prepare", &cause))
    }

    /// Asks what set-up installs and what it generates. A 0.1.0 plugin gives no details.
    pub fn describe_setup(&self, tree: &Tree, project: &TreeProject) -> Result<SetupDetails> {
        let Some(trees) = &self.trees else {
            return Ok(SetupDetails::default());
        };
        trees
            .describe_setup(self.new_call(tree), project)?
            .map_err(|cause| self.call_error("describe-setup", &cause))
    }

    /// Asks for the shell lines that build `tree` before its tests run. A 0.1.0 plugin has none.
    pub fn build(&self, tree: &Tree, project: &TreeProject) -> Result<Vec<String>> {
        let Some(trees) = &self.trees else {
            return Ok(Vec::new());
        };
        trees
            .build(self.new_call(tree), project)?
            .map_err(|cause| self.call_error("build", &cause))
    }

    /// Asks what each of `paths` names for installing. The result has one answer for each path, in
    /// the same order. A 0.1.0 plugin understands no file.
    pub fn read_manifests(
        &self,
        tree: &Tree,
        project: &TreeProject,
        paths: &[String],
    ) -> Result<Vec<ManifestEntries>> {
        let Some(trees) = &self.trees else {
            return Ok(vec![None; paths.len()]);
        };
        let answers = trees
            .read_manifests(self.new_call(tree), project, paths)?
            .map_err(|cause| self.call_error("read-manifests", &cause))?;
        self.check_answer_count("read-manifests", answers.len(), paths.len())?;
        Ok(answers)
    }

    /// Asks which changed files are code and which are tests. The result has one entry for each
    /// change, in the same order.
    pub fn classify(
        &self,
        tree: &Tree,
        project: &Project,
        changes: &[Change],
    ) -> Result<Vec<Split>> {
        let splits = self
            .adapter
            .classify(self.new_call(tree), project, changes)?
            .map_err(|cause| self.call_error("classify", &cause))?;
        self.check_answer_count("classify", splits.len(), changes.len())?;
        Ok(splits)
    }

    /// Asks for the commands that run the selected tests. It does not run them.
    pub fn invoke(
        &self,
        tree: &Tree,
        project: &Project,
        settings: &Settings,
        places: &Places,
        selection: &Selection,
    ) -> Result<Invocation> {
        self.adapter
            .invoke(self.new_call(tree), project, settings, places, selection)?
            .map_err(|cause| self.call_error("invoke", &cause))
    }

    /// Asks the runner to read the test results from the output of an invocation.
    pub fn parse(
        &self,
        tree: &Tree,
        project: &Project,
        places: &Places,
        selection: &Selection,
        output: &Output,
    ) -> Result<Report> {
        self.adapter
            .parse(self.new_call(tree), project, places, selection, output)?
            .map_err(|cause| self.call_error("parse", &cause))
    }

    /// Builds the error for a call that failed, or that gave an answer which cannot be used.
    pub fn call_error(&self, function: &str, cause: &str) -> anyhow::Error {
        FailureKind::External.error(
            format!("the plugin {} failed in {function}: {cause}", self.name),
            "Tell the skill's author, or choose another runner with --runner. \
             Limits are under [plugins] in config.toml.",
        )
    }

    fn check_answer_count(&self, function: &str, answers: usize, files: usize) -> Result<()> {
        if answers == files {
            return Ok(());
        }
        let cause = format!("it gave {answers} answers for {files} files");
        Err(self.call_error(function, &cause))
    }

    fn new_call(&self, tree: &Tree) -> Call {
        self.engine.new_call(&self.name, Some(tree))
    }
}
