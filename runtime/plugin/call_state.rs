//! Everything that a plugin can reach during one call.
//!
//! The methods of [`CallState`] do the work behind the host's imports. Each WIT version forwards
//! its generated `Host` traits to them, so that all versions share the same rules and limits.

use std::time::Instant;

use wasmtime::component::ResourceTable;
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::effects::{EFFECTS_UNAVAILABLE, Effect, EffectClient};
use super::limits::{Deadline, Limits, MemoryBudget};
use super::syntax;
use super::types::syntax::Capture;
use super::types::tool::Situation;
use crate::text;
use crate::workspace::{Tree, glob_set};

const MAX_FILE_BYTES: usize = 4 << 20;
/// This limits the total size of the files that one `repo.read` returns.
const MAX_READ_BYTES: usize = 64 << 20;
const MAX_GLOBS: usize = 256;
const MAX_STDERR_BYTES: usize = 64 << 10;
const MAX_LOG_MESSAGE_BYTES: usize = 2000;

/// The data in the wasmtime store of one call.
pub struct CallState {
    plugin_name: String,
    /// This is `None` for a call whose answer must not depend on the repository.
    tree: Option<Tree>,
    /// This is `None` unless the plugin is called as a tool.
    pub tool_context: Option<ToolContext>,
    pub deadline: Deadline,
    pub memory: MemoryBudget,
    /// A plugin that panics writes its message here.
    pub stderr: MemoryOutputPipe,
    wasi: WasiCtx,
    resources: ResourceTable,
}

/// What a tool can reach, and a runner or an extractor cannot.
pub struct ToolContext {
    pub situation: Situation,
    pub effects: EffectClient,
}

/// What a plugin learns of an effect that was carried out.
pub struct EffectOutput {
    pub text: String,
    pub exit_status: Option<i32>,
}

impl CallState {
    /// Starts the call's clock. The plugin's WASI has no folders, variables or sockets.
    pub fn new(plugin_name: &str, tree: Option<&Tree>, limits: Limits) -> Self {
        let stderr = MemoryOutputPipe::new(MAX_STDERR_BYTES);
        let wasi = WasiCtx::builder()
            .stderr(stderr.clone())
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .build();
        Self {
            plugin_name: plugin_name.to_owned(),
            tree: tree.cloned(),
            tool_context: None,
            deadline: Deadline::after(limits.timeout),
            memory: MemoryBudget::new(limits.memory_mib),
            stderr,
            wasi,
            resources: ResourceTable::new(),
        }
    }

    /// Returns the sorted paths in the tree that match any of `globs`.
    pub fn find_files(&self, mut globs: Vec<String>) -> Vec<String> {
        let Some(tree) = &self.tree else {
            return Vec::new();
        };
        globs.truncate(MAX_GLOBS);
        let globs = glob_set(&globs);
        tree.paths()
            .filter(|path| globs.is_match(path))
            .map(String::from)
            .collect()
    }

    /// Returns the contents of each path, or `None` for a file that is missing or too large.
    pub fn read_files(&self, paths: &[String]) -> Vec<Option<Vec<u8>>> {
        let Some(tree) = &self.tree else {
            return vec![None; paths.len()];
        };

        let mut remaining_bytes = MAX_READ_BYTES;
        let mut files = Vec::with_capacity(paths.len());
        for path in paths {
            let contents = tree.read(path, MAX_FILE_BYTES.min(remaining_bytes));
            if let Some(contents) = &contents {
                remaining_bytes -= contents.len();
            }
            files.push(contents);
        }
        files
    }

    /// Writes a plugin's message to the debug log.
    pub fn log(&self, message: &str) {
        tracing::debug!(
            "{}: {:?}",
            self.plugin_name,
            text::truncate(message, MAX_LOG_MESSAGE_BYTES)
        );
    }

    /// Runs a tree-sitter query within the call's deadline, and returns each match's captures.
    pub fn query_syntax(
        &self,
        language: &str,
        source: &str,
        query: &str,
    ) -> Result<Vec<Vec<Capture>>, String> {
        syntax::run_query(language, source, query, self.deadline.instant())
            .map_err(|error| error.to_string())
    }

    /// Returns the facts about the run. A runner or an extractor that asks learns nothing.
    pub fn situation(&self) -> Situation {
        match &self.tool_context {
            Some(context) => context.situation.clone(),
            None => Situation::empty(),
        }
    }

    /// Has the caller carry out an edit or a command. The wait does not count against the deadline.
    pub fn request_effect(&mut self, effect: Effect) -> Result<EffectOutput, String> {
        let Some(context) = &mut self.tool_context else {
            return Err(EFFECTS_UNAVAILABLE.to_owned());
        };

        let started_at = Instant::now();
        let result = context.effects.request(effect)?;
        self.deadline.extend(started_at.elapsed());

        self.tree = Some(result.tree);
        Ok(EffectOutput {
            text: result.output?,
            exit_status: result.exit_status,
        })
    }
}

impl WasiView for CallState {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView {
            ctx: &mut self.wasi,
            table: &mut self.resources,
        }
    }
}
