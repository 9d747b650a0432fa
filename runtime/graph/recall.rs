//! Takes the briefing and plans from a fleet's caches, where another run has made them for the same case.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::Event;
use super::preflight::Site;
use super::session::Run;
use crate::digest;
use crate::store::caches::Span;

/// One value's place in the caches.
pub struct Slot {
    pub key: String,
    what: &'static str,
    span: Span,
}

impl Run<'_> {
    /// `besides` is whatever else the value depends on. `None` where there is no cache.
    pub fn slot(&self, site: &Site, what: &'static str, span: Span, besides: &str) -> Option<Slot> {
        let key = || {
            let (user, commit) = (
                &self.settings.flags.user,
                site.head.unwrap_or(site.base).to_string(),
            );
            let case = json!([
                user,
                site.name().to_lowercase(),
                commit,
                self.state.issue,
                self.state.cycle,
                besides
            ]);
            format!(
                "patchproof:{}:{what}:{}",
                env!("CARGO_PKG_VERSION"),
                digest::of([case.to_string()])
            )
        };
        (!self.settings.caches.is_empty()).then(|| Slot {
            key: key(),
            what,
            span,
        })
    }

    pub fn recall<T: DeserializeOwned>(&self, slot: &Slot) -> Option<T> {
        let text = self
            .settings
            .caches
            .get(&slot.key, slot.span, &|text| self.warn(text))?;
        let note = |_: &T| {
            self.emit(Event::Note {
                text: &format!("took the {} from the cache", slot.what),
            })
        };
        serde_json::from_str(&text).ok().inspect(note)
    }

    pub fn remember(&self, slot: &Slot, value: &impl Serialize) {
        let text = self.settings.redactor.clean(&json!(value).to_string());
        self.settings
            .caches
            .set(&slot.key, Some(&text), slot.span, &|text| self.warn(text));
    }

    /// So that the next run does not repeat what came to nothing.
    pub fn forget_plans(&self) {
        for key in &self.state.cached_plans {
            self.settings
                .caches
                .set(key, None, Span::Short, &|text| self.warn(text));
        }
    }
}
