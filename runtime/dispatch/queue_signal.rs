//! Wakes the dispatcher when the queue has changed.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

/// Some changes come with no notification, such as a new day's spending limit or a run that another
/// server has queued. So the dispatcher looks at the queue at least this often.
const MAX_WAIT: Duration = Duration::from_secs(1);

/// Tells the dispatcher's thread to look at the queue again.
#[derive(Default)]
pub struct QueueSignal {
    is_notified: Mutex<bool>,
    condition: Condvar,
}

impl QueueSignal {
    /// Ends the current wait, or the next one if no thread is waiting.
    pub fn notify(&self) {
        *self
            .is_notified
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = true;
        self.condition.notify_all();
    }

    /// Blocks until there is a notification, or for [`MAX_WAIT`].
    pub fn wait(&self) {
        let is_notified = self
            .is_notified
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let (mut is_notified, _) = self
            .condition
            .wait_timeout_while(is_notified, MAX_WAIT, |is_notified| !*is_notified)
            .unwrap_or_else(PoisonError::into_inner);
        *is_notified = false;
    }
}
