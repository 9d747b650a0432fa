//! Says which edits to a Gemfile or a gemspec need a new set-up.

use patchproof_sdk::manifest;
use patchproof_sdk::trees::{Guest, Project, SetupDetails};

/// Answers the calls about trees for every Ruby runner.
pub struct RubyTrees;

impl Guest for RubyTrees {
    fn describe_setup(_: Project) -> SetupDetails {
        manifest::vendoring_setup()
    }

    fn build(_: Project) -> Vec<String> {
        Vec::new()
    }

    /// Bundler reads these files again in every test run, and refuses one that is invalid or that
    /// names a missing gem. So only the lines that choose a gem's version count.
    fn read_manifests(_: Project, paths: Vec<String>) -> Vec<Option<Vec<String>>> {
        manifest::read_each(&paths, |path, text| {
            let mut lines = manifest::lines(text, "#");
            if path.ends_with(".gemspec") {
                lines.retain(|line| line.contains("dependency"));
            } else if path.ends_with(".lock") {
                lines = locked_gems(text);
            }
            Some(lines)
        })
    }
}

/// Returns the lines of the sections that list downloaded gems. `PATH` has the project's own.
fn locked_gems(lock: &str) -> Vec<String> {
    let lock = lock.replace("\r\n", "\n");
    lock.split("\n\n")
        .filter(|section| section.starts_with("GEM") || section.starts_with("GIT"))
        .flat_map(|section| manifest::lines(section, "#"))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::locked_gems;

    #[test]
    fn a_lock_file_may_change_the_version_of_the_project() {
        let lock = |project: u8, gem: u8| {
            locked_gems(&format!(
                "PATH\n  specs:\n    calc ({project})\n\nGEM\n  rake ({gem})\n"
            ))
        };

        assert_eq!(lock(1, 1), lock(2, 1));
        assert_ne!(lock(1, 1), lock(1, 2));
    }
}
