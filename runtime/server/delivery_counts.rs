//! Counts webhook deliveries for `/metrics`.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

/// How many deliveries have led to each action since the server started.
#[derive(Default)]
pub struct DeliveryCounts {
    by_action: Mutex<BTreeMap<String, u64>>,
}

impl DeliveryCounts {
    pub fn count(&self, action: &str) {
        let mut counts = self
            .by_action
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        *counts.entry(action.to_owned()).or_default() += 1;
    }

    pub fn by_action(&self) -> BTreeMap<String, u64> {
        self.by_action
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }
}
