//! Tells a server which runs the command line has taken up again, so that it need not watch every
//! journal. A notice is an empty file with the run's id as its name, and waits for a stopped server.

use std::fs;
use std::path::{Path, PathBuf};

pub struct ResumeNotices(PathBuf);

impl ResumeNotices {
    pub fn in_folder(server_folder: &Path) -> Self {
        Self(server_folder.join("resumed"))
    }

    /// This does nothing if no server has ever used the folder. Without a notice, only the list of
    /// runs is out of date, and only until someone opens the run.
    pub fn add(&self, run_id: &str) {
        let _ = fs::create_dir(&self.0);
        let _ = fs::write(self.0.join(run_id), "");
    }

    /// Removes every notice, and returns the ids of their runs.
    pub fn take(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        entries
            .filter(|entry| fs::remove_file(entry.path()).is_ok())
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect()
    }
}
