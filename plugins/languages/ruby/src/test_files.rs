//! Finds the files that a Ruby project runs with minitest.

use patchproof_sdk::repo;

use crate::rakefile::TestTasks;

const SPEC_FILES: &str = "spec/**/*_spec.rb";
const USUAL_FILES: &[&str] = &["test/**/{test_*,*_test,*_spec}.rb", SPEC_FILES];
const MAX_SAMPLED_SPECS: usize = 20;

/// Returns the files that the Rakefile's test tasks name, or else those with the usual names.
pub fn minitest_files(root: &str) -> Vec<String> {
    let tasks = TestTasks::read(root);
    let mut globs: Vec<&str> = tasks.globs.iter().map(String::as_str).collect();
    if tasks.has_task_without_globs {
        globs.extend(USUAL_FILES);
    }
    let mut files = repo::find(root, &globs);
    if files.is_empty() {
        files = repo::find(root, USUAL_FILES);
    }
    let rspec_files = rspec_files(root);
    files.retain(|file| rspec_files.binary_search(file).is_err());
    files
}

/// Returns the files in `spec`, unless they are written for minitest.
pub fn rspec_files(root: &str) -> Vec<String> {
    let files = repo::find(root, &[SPEC_FILES]);
    let mut sample = repo::find(root, &["spec/*helper.rb"]);
    sample.extend(files.iter().take(MAX_SAMPLED_SPECS).cloned());
    let sample = repo::texts(sample);

    let mentions = |word| sample.iter().any(|(_, text)| text.contains(word));
    if mentions("minitest/") && !mentions("RSpec") {
        return Vec::new();
    }
    files
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    #[test]
    fn the_rakefile_says_which_files_are_tests() {
        for (rakefile, expected) in [
            ("", ["test/a_test.rb", "test/samples/b_test.rb"]),
            (
                "t.test_files = FileList[\n'test/*_test.rb',\n\"test/spec_*.rb\"]",
                ["test/a_test.rb", "test/spec_c.rb"],
            ),
            (
                "Rake::TestTask.new\nRake::TestTask.new(:a) { |t| t.pattern = 'test/a_*.rb' }",
                ["test/a_test.rb", "test/samples/b_test.rb"],
            ),
        ] {
            repository(&[
                ("Rakefile", rakefile),
                ("spec/d_spec.rb", "RSpec.describe"),
                ("test/a_test.rb", ""),
                ("test/samples/b_test.rb", ""),
                ("test/spec_c.rb", ""),
            ]);
            assert_eq!(minitest_files(""), expected);
        }
    }

    #[test]
    fn specs_may_be_for_minitest() {
        repository(&[("spec/a_spec.rb", "require 'minitest/autorun'")]);

        assert_eq!(minitest_files(""), ["spec/a_spec.rb"]);
        assert!(rspec_files("").is_empty());
    }
}
