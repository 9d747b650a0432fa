//! Layers the caches through which a fleet's machines spare each other work.
//!
//! A fleet has a short-lived cache in front of a durable one. A single machine has neither.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

/// A service that stores text by key.
pub trait Cache: Send + Sync {
    fn get(&self, key: &str) -> Result<Option<String>>;

    /// Stores `value`, or removes the key if `value` is `None`.
    fn set(&self, key: &str, value: Option<&str>) -> Result<()>;
}

/// How long a cache keeps its values, or how long a value should be kept.
#[derive(Clone, Copy, PartialEq)]
pub enum Retention {
    /// A value with this retention goes only into short-lived caches.
    Short,
    /// A value with this retention goes into every cache.
    Durable,
}

/// All the caches that this process uses, in the order in which they are read.
///
/// A cache only saves time, so no method fails. A cache's first error is passed to the method's
/// `warn` function, and this process does not use that cache again.
#[derive(Clone, Default)]
pub struct Caches(Vec<Layer>);

impl Caches {
    /// Adds a cache behind those that were added before it.
    #[cfg(feature = "fleet")]
    pub fn add(&mut self, cache: Arc<dyn Cache>, retention: Retention) {
        self.0.push(Layer {
            cache,
            retention,
            has_failed: Arc::default(),
        });
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the value from the first cache that has `key`, and copies it to the caches in front.
    pub fn get(&self, key: &str, retention: Retention, warn: &dyn Fn(&str)) -> Option<String> {
        for (index, layer) in self.layers_for(retention).enumerate() {
            let Some(value) = layer.call(warn, |cache| cache.get(key)).flatten() else {
                continue;
            };
            for front_layer in self.layers_for(retention).take(index) {
                front_layer.call(warn, |cache| cache.set(key, Some(&value)));
            }
            return Some(value);
        }
        None
    }

    /// Stores `value` in each cache that suits `retention`. A `value` of `None` removes the key.
    pub fn set(&self, key: &str, value: Option<&str>, retention: Retention, warn: &dyn Fn(&str)) {
        for layer in self.layers_for(retention) {
            layer.call(warn, |cache| cache.set(key, value));
        }
    }

    fn layers_for(&self, retention: Retention) -> impl Iterator<Item = &Layer> {
        self.0.iter().filter(move |layer| match retention {
            Retention::Short => layer.retention == Retention::Short,
            Retention::Durable => true,
        })
    }
}

#[derive(Clone)]
struct Layer {
    cache: Arc<dyn Cache>,
    retention: Retention,
    has_failed: Arc<AtomicBool>,
}

impl Layer {
    /// Runs `operation` on the cache. Returns `None` if it fails, or if the cache failed earlier.
    fn call<T>(
        &self,
        warn: &dyn Fn(&str),
        operation: impl FnOnce(&dyn Cache) -> Result<T>,
    ) -> Option<T> {
        if self.has_failed.load(Ordering::Relaxed) {
            return None;
        }

        match operation(&*self.cache) {
            Ok(value) => Some(value),
            Err(error) => {
                self.has_failed.store(true, Ordering::Relaxed);
                warn(&format!("Going on without a cache: {error:#}"));
                None
            }
        }
    }
}
