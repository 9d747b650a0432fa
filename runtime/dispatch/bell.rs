//! Wakes whoever starts runs.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

/// Nothing rings for a new day's allowance, or for another server's news.
const LONGEST_SLEEP: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Bell {
    has_rung: Mutex<bool>,
    changed: Condvar,
}

impl Bell {
    pub fn ring(&self) {
        *self.has_rung.lock().unwrap_or_else(PoisonError::into_inner) = true;
        self.changed.notify_all();
    }

    pub fn wait(&self) {
        let has_rung = self.has_rung.lock().unwrap_or_else(PoisonError::into_inner);
        let woken = self
            .changed
            .wait_timeout_while(has_rung, LONGEST_SLEEP, |has_rung| !*has_rung);
        *woken.unwrap_or_else(PoisonError::into_inner).0 = false;
    }
}
