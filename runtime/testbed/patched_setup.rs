//! Gives a tree the dependencies that its own manifests name, if the user allows that.
//!
//! Each version of the manifests gets an installation of its own, beside the base's. Set-up has the
//! network, so it sees the base with only those manifests, and none of the patch's other files.

use anyhow::{Result, bail};

use super::generators::plan_patched_generators;
use super::install::save_setup_output;
use super::install_commands::{InstallPhase, run_install_phase, setup_error};
use super::installation::{DependencyDate, Installation};
use super::manifests::ManifestChanges;
use super::outage::find_outage;
use super::plan_setup::plan_setup;
use super::progress::TestbedProgress;
use super::state::Testbed;
use crate::workspace::{Scratch, Tree, TreeEntry};

/// Makes the copy hold `tree` with the dependencies that it names, for the model's commands. The
/// copy is left alone if it has those dependencies already.
pub fn install_new_dependencies(
    testbed: &mut Testbed,
    tree: &Tree,
    progress: &dyn Fn(TestbedProgress),
) -> Result<()> {
    if !testbed.may_install_patch() {
        return Ok(());
    }
    let index = find_installation(testbed, tree)?;
    if index != Some(testbed.installation_index) {
        // The caller goes on working in `tree` even if the installation fails.
        let result = use_dependencies_of(testbed, tree, progress);
        testbed.copy.switch(tree)?;
        result?;
    }
    match &testbed.installation().failure {
        Some(failure) => bail!("{failure}"),
        None => Ok(()),
    }
}

/// Selects the installation for `tree`, and makes it if necessary. Manifests that do not install
/// are recorded in the installation. An error is never the patch's fault.
pub(super) fn use_dependencies_of(
    testbed: &mut Testbed,
    tree: &Tree,
    progress: &dyn Fn(TestbedProgress),
) -> Result<()> {
    if !testbed.may_install_patch() {
        return Ok(());
    }
    if let Some(index) = find_installation(testbed, tree)? {
        return testbed.select_installation(index);
    }

    let index = testbed.installations.len();
    let result = install_manifests(testbed, tree, progress);
    if result.is_err() {
        testbed.select_installation(0)?;
        testbed.installations.truncate(index);
    }
    result
}

/// Returns `before`, or if its dependencies do not install, `before` with those of `after`. An
/// added dependency may need the patch's versions of the others, and its absence must fix no test.
pub(super) fn installable_before(
    testbed: &mut Testbed,
    before: &Tree,
    after: &Tree,
    progress: &dyn Fn(TestbedProgress),
) -> Result<Tree> {
    use_dependencies_of(testbed, before, progress)?;
    if testbed.installation().failure.is_none() {
        return Ok(before.clone());
    }
    ManifestChanges::between(testbed, before, after)?.apply_dependencies(before, after)
}

fn find_installation(testbed: &mut Testbed, tree: &Tree) -> Result<Option<usize>> {
    if let Some(index) = testbed.installation_by_tree.get(&tree.id()) {
        return Ok(Some(*index));
    }
    for (index, installation) in testbed.installations.iter().enumerate() {
        let changes = ManifestChanges::between(testbed, &installation.tree, tree)?;
        // A failure may have come from any detail, so it holds only for the very same files.
        let differences = match installation.failure {
            Some(_) => changes.all_paths(),
            None => changes.effective_paths(),
        };
        if differences.is_empty() {
            testbed.installation_by_tree.insert(tree.id(), index);
            return Ok(Some(index));
        }
    }
    Ok(None)
}

/// Adds an installation of the manifests in `tree`, and selects it.
fn install_manifests(
    testbed: &mut Testbed,
    tree: &Tree,
    progress: &dyn Fn(TestbedProgress),
) -> Result<()> {
    let base = testbed.base.clone();
    let with_manifests = ManifestChanges::between(testbed, &base, tree)?.apply(&base, tree)?;
    let base_date = testbed.choice.date;

    let mut attempts = vec![(with_manifests.clone(), base_date)];
    if base_date == DependencyDate::BaseDay {
        // The patch may ask for a release that came after the base.
        attempts.push((with_manifests.clone(), DependencyDate::Today));
    }
    if let Some(with_empty_files) = with_new_files_empty(&with_manifests, tree) {
        attempts.push((with_empty_files, DependencyDate::Today));
    }

    // This set-up starts with the caches of the base's, without what commands have added since.
    testbed.select_installation(0)?;
    testbed.copy.reset_build(&base)?;

    testbed
        .installations
        .push(Installation::new(with_manifests));
    testbed.select_installation(testbed.installations.len() - 1)?;
    let mut first_failure = None;
    for (setup_tree, date) in attempts {
        testbed.installation_mut().tree = setup_tree;
        match try_install(testbed, tree, date, progress)? {
            Some(failure) => first_failure = first_failure.or(Some(failure)),
            None => return Ok(()),
        }
    }
    testbed.installation_mut().failure = first_failure;
    Ok(())
}

/// Returns `setup_tree` with an empty file for each one that `tree` adds, if it adds any. A
/// manifest may be refused until a file that it names exists, such as a new package's source.
fn with_new_files_empty(setup_tree: &Tree, tree: &Tree) -> Option<Tree> {
    let empty_file = tree.write_blob(b"", TreeEntry::FILE).ok()?;
    let paths = tree.files().keys();
    let new_files = paths
        .filter(|path| setup_tree.entry(path).is_none())
        .map(|path| (path.clone(), Some(empty_file)));
    let with_empty_files = setup_tree.with_changes(new_files).ok()?;
    (with_empty_files.id() != setup_tree.id()).then_some(with_empty_files)
}

/// Runs the selected installation's set-up, for the projects that `tree` still has. Returns why it
/// failed, if that is the patch's fault.
fn try_install(
    testbed: &mut Testbed,
    tree: &Tree,
    date: DependencyDate,
    progress: &dyn Fn(TestbedProgress),
) -> Result<Option<String>> {
    let scratch = Scratch::new()?;
    plan_setup(testbed, date, &scratch)?;
    let setup_tree = testbed.installation().tree.clone();
    let caches = testbed.cache_folders();
    testbed.copy.begin_setup(&setup_tree, &caches)?;

    for phase in [InstallPhase::Runner, InstallPhase::Recipe] {
        for (index, project) in testbed.projects.iter().enumerate() {
            if project.setup_failure.is_some() || project.is_removed(&testbed.base, tree) {
                continue;
            }
            if phase == InstallPhase::Runner && project.is_main_suite() {
                progress(TestbedProgress::SettingUp {
                    project: project.label(),
                    as_of: testbed.as_of(date),
                });
            }
            let Some(finished) = run_install_phase(testbed, index, phase, &scratch)? else {
                continue;
            };

            let error = setup_error(testbed, project, &finished);
            if finished.status.is_none() || find_outage(&finished.output).is_some() {
                return Err(error);
            }
            return Ok(Some(format!("{error:#}")));
        }
    }

    let added_files = save_setup_output(testbed)?;
    testbed.installation_mut().generators = plan_patched_generators(testbed, added_files);
    testbed.copy.reset_build(&setup_tree)?;
    Ok(None)
}

/// The manifests of a patch that set-up did not see.
#[derive(Default)]
pub(super) struct UnseenManifests {
    pub all: Vec<String>,
    /// These are the ones that would have changed what is installed.
    pub not_installed: Vec<String>,
}

/// Returns the manifests that `after` changes and that its tests have to do without.
pub(super) fn unseen_manifests(testbed: &Testbed, after: &Tree) -> Result<UnseenManifests> {
    if testbed.may_install_patch() {
        return Ok(UnseenManifests::default());
    }
    let changes = ManifestChanges::between(testbed, &testbed.base, after)?;
    let all_paths = changes.all_paths().into_iter();
    let effective_paths = changes.effective_paths().into_iter();
    Ok(UnseenManifests {
        all: all_paths.map(|path| path.display().to_string()).collect(),
        not_installed: effective_paths
            .map(|path| path.display().to_string())
            .collect(),
    })
}
