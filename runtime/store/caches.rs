//! What a fleet's machines share to spare each other work: a short-lived cache in front of a lasting one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

pub trait Cache: Send + Sync {
    fn get(&self, key: &str) -> Result<Option<String>>;

    /// `None` removes it.
    fn set(&self, key: &str, value: Option<&str>) -> Result<()>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Span {
    Short,
    Lasting,
}

#[derive(Clone, Default)]
pub struct Caches(Vec<Layer>);

#[derive(Clone)]
struct Layer {
    cache: Arc<dyn Cache>,
    span: Span,
    is_down: Arc<AtomicBool>,
}

impl Layer {
    /// The first failure is a warning, and after it this process does without.
    fn attempt<T>(
        &self,
        warn: &dyn Fn(&str),
        work: impl FnOnce(&dyn Cache) -> Result<T>,
    ) -> Option<T> {
        let result = (!self.is_down.load(Ordering::Relaxed)).then(|| work(&*self.cache))?;
        if let Err(error) = &result {
            self.is_down.store(true, Ordering::Relaxed);
            warn(&format!("Going on without a cache: {error:#}"));
        }
        result.ok()
    }
}

impl Caches {
    /// Behind those that were added before.
    #[cfg(feature = "fleet")]
    pub fn add(&mut self, cache: Arc<dyn Cache>, span: Span) {
        self.0.push(Layer {
            cache,
            span,
            is_down: Arc::default(),
        });
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn layers(&self, span: Span) -> impl Iterator<Item = &Layer> {
        self.0
            .iter()
            .filter(move |layer| layer.span == Span::Short || span == Span::Lasting)
    }

    /// A value from further back is also put in front.
    pub fn get(&self, key: &str, span: Span, warn: &dyn Fn(&str)) -> Option<String> {
        let read = |(at, layer): (usize, &Layer)| {
            Some((at, layer.attempt(warn, |cache| cache.get(key))??))
        };
        let (at, value) = self.layers(span).enumerate().find_map(read)?;
        for layer in self.layers(span).take(at) {
            layer.attempt(warn, |cache| cache.set(key, Some(&value)));
        }
        Some(value)
    }

    pub fn set(&self, key: &str, value: Option<&str>, span: Span, warn: &dyn Fn(&str)) {
        for layer in self.layers(span) {
            layer.attempt(warn, |cache| cache.set(key, value));
        }
    }
}
