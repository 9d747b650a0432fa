//! Tells whether a file has been touched, without reading its contents.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The metadata that changes whenever a file does.
///
/// It uses the change time, because a process can set a file's modification time but not that.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    inode: u64,
    size: u64,
    /// This is the change time, as seconds and nanoseconds.
    #[serde(rename = "changed")]
    change_time: (i64, i64),
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            size: metadata.len(),
            change_time: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

/// Waits until any further write would get a later change time than the writes so far.
///
/// File times come from a coarse clock. If a command wrote to a file within the same tick as the
/// host did, the file's stamp could stay the same.
#[cfg(target_os = "linux")]
pub fn wait_for_next_clock_tick() {
    use rustix::time::{ClockId, clock_gettime};

    const MAX_POLLS: usize = 20;
    const POLL_INTERVAL: Duration = Duration::from_millis(1);

    let started_at = clock_gettime(ClockId::Realtime);
    for _ in 0..MAX_POLLS {
        if clock_gettime(ClockId::RealtimeCoarse) > started_at {
            break;
        }
        thread::sleep(POLL_INTERVAL);
    }
}

/// Waits for longer than a tick of the clock that file times come from. Only Linux lets a process
/// read that clock.
#[cfg(not(target_os = "linux"))]
pub fn wait_for_next_clock_tick() {
    const MAX_TICK_LENGTH: Duration = Duration::from_millis(10);
    thread::sleep(MAX_TICK_LENGTH);
}
