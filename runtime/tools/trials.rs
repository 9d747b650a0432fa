//! Tries a new file of tests for a conversation that may not change the patch.

use anyhow::{Result, ensure};

use super::draft::Draft;
use super::toolbox::Toolbox;
use crate::evidence::Suite;
use crate::testbed::{self, FileRoleOverrides, TestbedProgress, TrialFile};
use crate::workspace::ConfinedFolder;

const MAX_FILE_BYTES: usize = 40_000;

/// The results of a file that was tried.
pub struct Trial {
    /// The file's path from the repository's root.
    pub path: String,
    pub suite: Suite,
}

impl Toolbox {
    /// Runs the tests of a new file on the patch as it stands, which does not get the file.
    ///
    /// Only an interruption or a failed baseline ends the run. The inner error is for the model.
    pub fn try_test_file(
        &mut self,
        file: TrialFile,
        overrides: &FileRoleOverrides,
        progress: &dyn Fn(TestbedProgress),
    ) -> Result<Result<Trial, String>> {
        let testbed = self.testbed.wait(progress)?;
        let tree = &self.draft.tree;

        let result = resolve_new_file(testbed.copy.files(), &self.draft, file).and_then(|path| {
            let file = TrialFile {
                path: &path,
                ..file
            };
            testbed::check_is_test_file(testbed, file, overrides)?;
            let suite = testbed::run_trial(testbed, tree, file, tree, progress)?;
            Ok(Trial { path, suite })
        });
        testbed.sandbox.interrupt.check()?;
        Ok(result.map_err(|error| format!("{error:#}")))
    }
}

/// Returns the path of `file` from the repository's root, if a new file may be made there.
fn resolve_new_file(files: &ConfinedFolder, draft: &Draft, file: TrialFile) -> Result<String> {
    ensure!(
        file.content.len() <= MAX_FILE_BYTES,
        "a file may have at most {MAX_FILE_BYTES} bytes"
    );
    let path = files.resolve(file.path)?;
    ensure!(
        path.file_name().is_some() && files.is_absent(&path),
        "{} exists already. Choose a new name",
        file.path
    );
    // A draft remembers a refused submodule for the report, so the author's is not asked.
    Draft::new(&draft.tree, false).check_editable(&path)?;
    Ok(path.to_string_lossy().into_owned())
}
