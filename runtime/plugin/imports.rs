//! What a plugin can reach during one call.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use wasmtime::ResourceLimiter;
use wasmtime::component::ResourceTable;
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::Limits;
use super::bindings::patchproof::skill::{log, repo, syntax};
use super::tool::Link;
use crate::text;
use crate::workspace::{Tree, glob_set};

const LARGEST_FILE: usize = 4 << 20;
const LARGEST_READ: usize = 64 << 20;
const MOST_GLOBS: usize = 256;

pub struct Call {
    plugin: String,
    /// `None` where the answer may not depend on the repository.
    pub tree: Option<Tree>,
    pub link: Option<Link>,
    pub deadline: Deadline,
    wasi: WasiCtx,
    resources: ResourceTable,
    /// Holds a panic's message.
    pub stderr: MemoryOutputPipe,
    pub memory: Allowance,
}

impl Call {
    pub fn new(plugin: &str, tree: Option<&Tree>, limits: Limits) -> Self {
        let stderr = MemoryOutputPipe::new(64 << 10);
        let mut wasi = WasiCtx::builder();
        wasi.stderr(stderr.clone())
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false);
        Self {
            plugin: plugin.to_owned(),
            tree: tree.cloned(),
            link: None,
            deadline: Deadline(Arc::new(Mutex::new(Instant::now() + limits.time))),
            wasi: wasi.build(),
            resources: ResourceTable::new(),
            stderr,
            memory: Allowance {
                left: limits.memory_mib.saturating_mul(1 << 20),
                exceeded: false,
            },
        }
    }
}

#[derive(Clone)]
pub struct Deadline(Arc<Mutex<Instant>>);

impl Deadline {
    fn get(&self) -> Instant {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn extend(&self, by: Duration) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) += by;
    }

    pub async fn passed(self) {
        while Instant::now() < self.get() {
            tokio::time::sleep_until(self.get().into()).await;
        }
    }
}

/// One budget for all of a component's memories and tables, of which it may have many.
pub struct Allowance {
    left: usize,
    pub exceeded: bool,
}

impl ResourceLimiter for Allowance {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let left = self.left.checked_sub(desired.saturating_sub(current));
        self.exceeded |= left.is_none();
        self.left = left.ok_or_else(|| wasmtime::format_err!("out of memory"))?;
        Ok(true)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.memory_growing(
            0,
            desired
                .saturating_sub(current)
                .saturating_mul(size_of::<usize>()),
            None,
        )
    }
}

impl WasiView for Call {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView {
            ctx: &mut self.wasi,
            table: &mut self.resources,
        }
    }
}

impl repo::Host for Call {
    fn find(&mut self, mut globs: Vec<String>) -> Vec<String> {
        globs.truncate(MOST_GLOBS);
        let globs = glob_set(&globs);
        self.tree
            .iter()
            .flat_map(Tree::paths)
            .filter(|path| globs.is_match(path))
            .map(String::from)
            .collect()
    }

    fn read(&mut self, paths: Vec<String>) -> Vec<Option<Vec<u8>>> {
        let mut left = LARGEST_READ;
        let mut read = |path| {
            self.tree
                .as_ref()?
                .read(path, LARGEST_FILE.min(left))
                .inspect(|contents| left -= contents.len())
        };
        paths.iter().map(&mut read).collect()
    }
}

impl log::Host for Call {
    fn write(&mut self, message: String) {
        tracing::debug!("{}: {:?}", self.plugin, text::start(&message, 2000));
    }
}

impl syntax::Host for Call {
    fn query(
        &mut self,
        language: String,
        source: String,
        query: String,
    ) -> Result<Vec<Vec<syntax::Capture>>, String> {
        super::syntax::query(&language, &source, &query, self.deadline.get())
            .map_err(|error| error.to_string())
    }
}
