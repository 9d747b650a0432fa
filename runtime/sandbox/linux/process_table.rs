//! Finds a process's children and descendants in `/proc`.

use std::collections::HashMap;
use std::fs::{self, DirEntry};
use std::io;

use rustix::process::Pid;

/// One process on the machine.
pub struct ProcessEntry {
    pub pid: Pid,
    pub parent: Pid,
    pub name: String,
}

/// Lists every process that has a parent.
pub fn all_processes() -> io::Result<impl Iterator<Item = ProcessEntry>> {
    let entries = fs::read_dir("/proc")?.flatten();
    Ok(entries.filter_map(|entry| read_process(&entry)))
}

/// Lists the children of `ancestor`, their children, and so on.
pub fn descendants_of(ancestor: Pid) -> Vec<ProcessEntry> {
    let mut children: HashMap<Pid, Vec<ProcessEntry>> = HashMap::new();
    for process in all_processes().into_iter().flatten() {
        children.entry(process.parent).or_default().push(process);
    }

    let mut descendants = Vec::new();
    let mut pending = children.remove(&ancestor).unwrap_or_default();
    while let Some(process) = pending.pop() {
        pending.extend(children.remove(&process.pid).unwrap_or_default());
        descendants.push(process);
    }
    descendants
}

fn read_process(entry: &DirEntry) -> Option<ProcessEntry> {
    let pid = parse_pid(entry.file_name().to_str()?)?;

    // The file reads "pid (name) state parent ...", and the name may hold any bytes, even ") ".
    let stat = fs::read(entry.path().join("stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let (_, from_name) = stat.split_once(" (")?;
    let (name, after_name) = from_name.rsplit_once(") ")?;
    Some(ProcessEntry {
        pid,
        parent: parse_pid(after_name.split(' ').nth(1)?)?,
        name: name.to_owned(),
    })
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok()?)
}
