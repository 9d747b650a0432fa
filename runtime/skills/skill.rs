//! One skill: how it is loaded from its folder, and what it offers and may do.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, ensure};
use globset::GlobSet;
use serde::Serialize;

use super::document::Document;
use super::folder::Folder;
use super::host_access::{self, HostAccess};
use super::host_environment::HostEnvironment;
use super::manifest::{self, COMPONENT_FILE, MANIFEST_FILE, Manifest, VersionedToolchain};
use super::{authoring, permissions};
use crate::digest;
use crate::input::{self, MAX_TEXT_BYTES};
use crate::plugin::{Engine, Extractor, RecipeReader, Runner, Tool};
use crate::sandbox::Sandbox;
use crate::workspace::{Tree, glob_set};

/// This starts a section of SKILL.md, whose heading may name a framework.
const SECTION_MARKER: &str = "\n## ";
const GIT_LFS_POINTER_PREFIX: &[u8] = b"version https://git-lfs";

/// The place that a skill comes from.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// The repository holds the skill, or pins it in its lock file.
    Project,
    /// The user installed the skill for all of their projects.
    User,
    /// The skill is embedded in this executable.
    BuiltIn,
    /// A run found the skill in the registry. Such a skill can never have a grant.
    Discovered,
}

/// A folder with a SKILL.md that advises the model. If the folder also has a skill.toml and a
/// plugin.wasm, the skill is a plugin; otherwise it is a prose skill.
#[derive(Clone)]
pub struct Skill {
    pub name: String,
    pub description: String,
    pub scope: Scope,
    pub folder: Folder,
    /// This is the text of SKILL.md after its front matter.
    guidance: String,
    /// A prose skill has the default manifest, which offers nothing and asks for nothing.
    manifest: Manifest,
    /// These are the bytes of plugin.wasm. A prose skill has none.
    pub component: Cow<'static, [u8]>,
    /// This says whether the skill gets the permissions that its manifest asks for.
    pub granted: bool,
}

impl Skill {
    /// Reads the skill in `folder`. Its component is not compiled until it is needed.
    pub(super) fn load(name: &str, folder: &Folder, scope: Scope) -> Result<Self> {
        let document_bytes = folder.read_document().context("SKILL.md is missing")?;
        ensure!(
            document_bytes.len() <= MAX_TEXT_BYTES,
            "SKILL.md: {}",
            input::too_large_message(MAX_TEXT_BYTES)
        );
        let document = Document::parse(&document_bytes);

        let (manifest, component) = match folder.read(MANIFEST_FILE) {
            Some(manifest_bytes) => {
                let manifest = Manifest::parse(&manifest_bytes)
                    .map_err(|problem| anyhow!("{MANIFEST_FILE}: {problem}"))?;
                (manifest, read_component(folder)?)
            }
            None => {
                // The model chooses a prose skill by its description alone.
                ensure!(
                    document.description.is_some(),
                    "the front matter of SKILL.md has no description"
                );
                (Manifest::default(), Cow::default())
            }
        };

        Ok(Self {
            name: name.into(),
            description: document.description.unwrap_or_default(),
            scope,
            folder: folder.clone(),
            guidance: document.body,
            manifest,
            component,
            granted: scope == Scope::BuiltIn,
        })
    }

    /// Loads the one skill in an author's project, for `skills check`.
    pub fn load_from_project(project: &Path) -> Result<Self> {
        let path = authoring::find_skill_folder(project)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Self::load(&name, &Folder::on_disk(&path), Scope::User)
            .map_err(|error| authoring::load_error(project, &error))
    }

    /// Checks that SKILL.md has what other agents and installers require, and returns its `name`.
    pub fn check_document(&self) -> Result<String> {
        authoring::check_document(&self.folder, &self.name)?;
        Ok(self.name.clone())
    }

    /// Compiles the component, and checks that it implements each world that skill.toml names.
    pub fn check_component(&self, engine: &Engine) -> Result<()> {
        if self.is_runner() {
            Runner::load(engine, &self.name, &self.component)?;
        }
        if self.as_extractor().is_some() {
            Extractor::load(engine, &self.name, &self.component)?;
        }
        if self.as_tool().is_some() {
            Tool::load(engine, &self.name, &self.component)?;
        }
        if self.manifest.recipe.is_some() {
            RecipeReader::load(engine, &self.name, &self.component)?;
        }
        Ok(())
    }

    /// Returns whether the skill is only advice, with no plugin.
    pub fn is_prose(&self) -> bool {
        !self.manifest.has_plugin()
    }

    pub(super) fn is_runner(&self) -> bool {
        self.manifest.runner.is_some()
    }

    /// Returns the words that tell users what the skill is. A plugin may be of several kinds.
    pub fn kinds(&self) -> Vec<&'static str> {
        let kinds = [
            ("prose", self.is_prose()),
            ("runner", self.is_runner()),
            ("context", self.as_extractor().is_some()),
            ("tool", self.as_tool().is_some()),
            ("recipe", self.manifest.recipe.is_some()),
        ];
        kinds
            .into_iter()
            .filter_map(|(kind, applies)| applies.then_some(kind))
            .collect()
    }

    /// Returns the `[runner]` table of skill.toml. A skill that is no runner gets an empty table,
    /// whose globs match nothing.
    pub(super) fn runner_table(&self) -> &manifest::Runner {
        static EMPTY: LazyLock<manifest::Runner> = LazyLock::new(Default::default);
        self.manifest.runner.as_ref().unwrap_or(&EMPTY)
    }

    /// Returns the `[context]` table of skill.toml, if the skill is an extractor.
    pub fn as_extractor(&self) -> Option<&manifest::Context> {
        self.manifest.context.as_ref()
    }

    /// Returns the `[tool]` table of skill.toml, if the skill is a tool plugin.
    pub fn as_tool(&self) -> Option<&manifest::Tool> {
        self.manifest.tool.as_ref()
    }

    /// Returns whether `name` is the skill's name or one of its aliases, in any letter case.
    pub(super) fn has_name(&self, name: &str) -> bool {
        std::iter::once(&self.name)
            .chain(&self.runner_table().aliases)
            .any(|candidate| candidate.eq_ignore_ascii_case(name))
    }

    /// Returns whether the skill is a tool plugin that applies to the repository in `tree`.
    pub fn has_tools_for(&self, tree: &Tree) -> bool {
        let Some(tool) = self.as_tool() else {
            return false;
        };
        tool.when
            .as_ref()
            .is_none_or(|globs| tree.has_path_matching(globs))
    }

    /// Returns whether the skill reads recipes, and applies to the repository in `tree`.
    pub fn has_recipes_for(&self, tree: &Tree) -> bool {
        let recipe = self.manifest.recipe.as_ref();
        recipe.is_some_and(|recipe| tree.has_path_matching(&recipe.when))
    }

    /// Returns the toolchains that the host can provide in several versions, by their names.
    pub fn versioned_toolchains(&self) -> &BTreeMap<String, VersionedToolchain> {
        &self.manifest.toolchains
    }

    /// Returns the globs for the source files in this runner's language.
    pub fn source_globs(&self) -> GlobSet {
        glob_set(&self.runner_table().sources)
    }

    /// Returns the same globs as text, so that those of several skills can be joined.
    pub fn source_patterns(&self) -> &[String] {
        &self.runner_table().sources
    }

    /// Returns the globs for the test files in this runner's language.
    pub fn test_globs(&self) -> GlobSet {
        glob_set(&self.runner_table().tests)
    }

    /// Returns the advice for the model, without the sections on frameworks that the project does
    /// not use. `project_manifests` is the text of the files that list the project's dependencies.
    pub fn guidance(&self, project_manifests: &str) -> String {
        let project_manifests = project_manifests.to_lowercase();
        let is_relevant = |section: &&str| {
            let heading = section.lines().next().unwrap_or_default();
            match self.manifest.frameworks.get(heading) {
                Some(marker) => project_manifests.contains(marker),
                None => true,
            }
        };

        let sections: Vec<&str> = self
            .guidance
            .split(SECTION_MARKER)
            .filter(is_relevant)
            .collect();
        sections.join(SECTION_MARKER)
    }

    /// Returns the words to search the registry for: the runner's language, and each of its
    /// frameworks that `project_manifests` mention.
    pub fn topics(&self, project_manifests: &str) -> Vec<String> {
        let project_manifests = project_manifests.to_lowercase();
        let mut topics = Vec::new();
        if let Some(language) = &self.runner_table().language {
            topics.push(language.to_lowercase());
        }
        for (framework, marker) in &self.manifest.frameworks {
            if project_manifests.contains(marker) {
                topics.push(framework.to_lowercase());
            }
        }
        topics
    }

    /// Returns the command for a `formatter` or `type_checker` setting, which is either a name that
    /// this skill knows or a whole command.
    pub fn checker_command<'a>(&'a self, setting: &'a str) -> &'a str {
        match self.manifest.checkers.get(setting) {
            Some(command) => command,
            None => setting,
        }
    }

    /// Returns the shell command with which `doctor` checks that the toolchain works.
    pub fn toolchain_check(&self) -> Option<&str> {
        self.manifest.toolchain.check.as_deref()
    }

    /// Returns a hash of skill.toml and the component. A grant is tied to this hash, so it lapses
    /// when the plugin's code or its requests change.
    pub fn digest(&self) -> String {
        let manifest_bytes = self.folder.read(MANIFEST_FILE).unwrap_or_default();
        digest::sha256_hex([&manifest_bytes, &self.component])
    }

    /// Describes, in plain words, each thing that a grant would let the skill and its commands do.
    pub fn requested_permissions(&self) -> Vec<String> {
        permissions::describe(&self.manifest)
    }

    /// Returns the name of every variable whose value a grant would reveal to the skill.
    pub fn requested_variables(&self) -> impl Iterator<Item = &String> {
        let toolchain = &self.manifest.toolchain;
        toolchain
            .variables
            .iter()
            .chain(toolchain.homes.keys())
            .chain(&self.manifest.setup.variables)
    }

    /// Returns whether the skill asks for permissions that it has not been granted.
    pub fn lacks_grant(&self) -> bool {
        !self.granted && !self.requested_permissions().is_empty()
    }

    /// Returns what the user must do if the skill lacks its grant, as a sentence.
    pub fn grant_hint(&self) -> Option<String> {
        let name = &self.name;
        self.lacks_grant().then(|| {
            format!(
                "{name} lacks the access that it asks for. Run `patchproof skills grant {name}`."
            )
        })
    }

    /// Returns whether the skill's tools may change the patch.
    pub fn may_edit(&self) -> bool {
        self.granted && self.as_tool().is_some_and(|tool| tool.edit)
    }

    /// Returns whether the skill's tools may run commands in the sandbox.
    pub fn may_run_commands(&self) -> bool {
        self.granted && self.as_tool().is_some_and(|tool| tool.process)
    }

    /// Returns the container image that the skill suggests, if it has a grant.
    pub fn image(&self) -> Option<&str> {
        if !self.granted {
            return None;
        }
        self.manifest.toolchain.image.as_deref()
    }

    /// Returns what the tests and the model's commands get from this machine.
    pub fn host_access(&self, host: &HostEnvironment, sandbox: &Sandbox) -> HostAccess {
        if self.granted && !sandbox.is_container() {
            HostAccess::for_toolchain(&self.manifest.toolchain, host)
        } else {
            HostAccess::system_only()
        }
    }

    /// Returns what set-up gets from this machine. That is what the tests get, and, with a grant,
    /// the network and the user's mirror, proxy and certificate settings.
    pub fn setup_host_access(&self, host: &HostEnvironment, sandbox: &Sandbox) -> HostAccess {
        let mut access = self.host_access(host, sandbox);
        if self.granted && self.manifest.setup.network {
            access.allow_network(&self.manifest.setup, host, sandbox);
        }
        access
    }

    /// Returns the user's settings files that set-up should find in its home folder. Each pair is
    /// the path within that home, and the path of the user's original.
    pub fn setup_home_files(&self, host: &HostEnvironment) -> Vec<(PathBuf, PathBuf)> {
        if !self.granted {
            return Vec::new();
        }
        host_access::home_files(&self.manifest.setup, host)
    }
}

fn read_component(folder: &Folder) -> Result<Cow<'static, [u8]>> {
    let component = folder
        .read(COMPONENT_FILE)
        .with_context(|| format!("{COMPONENT_FILE} is missing"))?;
    ensure!(
        !component.starts_with(GIT_LFS_POINTER_PREFIX),
        "{COMPONENT_FILE} is a Git LFS pointer, and a component must be committed as a plain file"
    );
    Ok(component)
}
