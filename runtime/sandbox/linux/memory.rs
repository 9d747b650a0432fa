//! Holds a command's processes to one limit on memory, as a container's control group would.
//!
//! An ordinary user cannot count on making a control group. A limit on address space would stop
//! the many programs that reserve far more than they use. So the supervisor measures what is in
//! use, and kills the largest process when that is too much, as the kernel does in a container.

use std::fs;
use std::io::{self, Write};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, getpid, kill_process};

use super::process_table::{self, ProcessEntry};

/// The next look comes before a command that takes memory this fast could reach the limit.
const FASTEST_GROWTH_KIB_PER_MS: u64 = 8 << 10;
const MIN_INTERVAL_MS: u64 = 50;
const MAX_INTERVAL_MS: u64 = 1000;

/// These lines of `/proc/PID/status` count the memory that the kernel cannot drop and read again.
const RESIDENT_KEYS: [&str; 3] = ["RssAnon:", "RssShmem:", "VmSwap:"];
/// These lines of `/proc/PID/smaps_rollup` count the same, but divide each shared page among the
/// processes that share it.
const PROPORTIONAL_KEYS: [&str; 3] = ["Pss_Anon:", "Pss_Shmem:", "SwapPss:"];

/// Watches all descendants of this process, for as long as it lives.
pub fn enforce_memory_limit(limit_mib: u32) {
    let limit_kib = u64::from(limit_mib) << 10;
    let mut used_kib = 0;
    loop {
        let interval_ms = limit_kib.saturating_sub(used_kib) / FASTEST_GROWTH_KIB_PER_MS;
        let interval_ms = interval_ms.clamp(MIN_INTERVAL_MS, MAX_INTERVAL_MS);
        thread::sleep(Duration::from_millis(interval_ms));

        let processes = process_table::descendants_of(getpid());
        used_kib = processes
            .iter()
            .map(|process| resident_kib(process.pid))
            .sum();
        // The exact figure takes much longer to get, and is never the higher one. It is taken
        // twice, because a child briefly seems to have all of its parent's memory when it starts.
        if used_kib > limit_kib
            && largest_if_over(&processes, limit_kib).is_some()
            && let Some(largest) = largest_if_over(&processes, limit_kib)
        {
            kill_with_notice(largest, limit_mib);
        }
    }
}

/// Returns the largest of `processes` if together they use more than `limit_kib`.
fn largest_if_over(processes: &[ProcessEntry], limit_kib: u64) -> Option<&ProcessEntry> {
    let sizes: Vec<u64> = processes
        .iter()
        .map(|process| proportional_kib(process.pid))
        .collect();
    let is_over = sizes.iter().sum::<u64>() > limit_kib;
    let (largest, _) = processes.iter().zip(sizes).max_by_key(|(_, size)| *size)?;
    is_over.then_some(largest)
}

fn kill_with_notice(largest: &ProcessEntry, limit_mib: u32) {
    // This stream is the command's output. The line goes first, because the supervisor may exit as
    // soon as the process is dead.
    let notice = format!(
        "\nError: the command passed its limit of {limit_mib} MiB of memory, so {} was killed. \
         Raise sandbox_memory_mib in config.toml.\n",
        largest.name
    );
    let _ = io::stderr().write_all(notice.as_bytes());
    let _ = kill_process(largest.pid, Signal::KILL);
}

fn resident_kib(pid: Pid) -> u64 {
    sum_of_lines(pid, "status", RESIDENT_KEYS).unwrap_or(0)
}

/// A process can forbid others to read its memory map, and then all that it shares counts.
fn proportional_kib(pid: Pid) -> u64 {
    sum_of_lines(pid, "smaps_rollup", PROPORTIONAL_KEYS).unwrap_or_else(|| resident_kib(pid))
}

/// Adds up the lines such as `RssAnon:  120 kB` that start with one of `keys`.
fn sum_of_lines(pid: Pid, file: &str, keys: [&str; 3]) -> Option<u64> {
    let bytes = fs::read(format!("/proc/{}/{file}", pid.as_raw_nonzero())).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let values = text.lines().filter_map(|line| {
        let value = keys.iter().find_map(|key| line.strip_prefix(key))?;
        value.trim_end_matches("kB").trim().parse::<u64>().ok()
    });
    values.reduce(u64::saturating_add)
}
