//! Finds the reports that Maven's Surefire plugin and Gradle write, one for each test class.
//!
//! A project that reads such reports has fixtures with the same names, which must be left alone.

use patchproof_sdk::runner::Helper;
use patchproof_sdk::script::helper;
use patchproof_sdk::{path, repo, roles};

const FIND_REPORTS: &str =
    r"find . \( -path '*/surefire-reports/*' -o -path '*/test-results/*' \) -name 'TEST-*.xml'";
/// A path that holds any line of this helper file is no report.
const FIXTURE_LIST: &str = "fixtures.txt";
/// The build tools copy a project's resources into these folders.
const COPY_FOLDERS: &[&str] = &[
    "/test-classes/",
    "/target/classes/",
    "/build/resources/",
    "/resources/test/",
    "/resources/main/",
];
/// The build tools write their reports into these folders of a module, unless they are told not to.
const USUAL_REPORT_FOLDERS: &[&str] = &["/target/surefire-reports/", "/build/test-results/"];

/// Returns a command that prints the path of each report, followed by a zero byte. It needs the
/// [`fixture_list`] in the folder that the shell word `exchange` names.
pub fn list_command(exchange: &str) -> String {
    format!("{FIND_REPORTS} -print0 | grep -a -z -v -F -f {exchange}/{FIXTURE_LIST}")
}

/// Returns the helper file that tells the fixtures of the project at `root` from its reports.
pub fn fixture_list(root: &str) -> Helper {
    let mut lines: Vec<String> = COPY_FOLDERS.iter().map(|name| name.to_string()).collect();
    let tracked_files = repo::find(root, &["**/TEST-*.xml"]);
    for file in tracked_files.iter().filter_map(|f| path::relative(root, f)) {
        let file = format!("./{file}");
        // A line break would make two lines, and an empty line would match every report.
        if !is_committed_report(&file) && !file.contains('\n') {
            lines.push(file);
        }
    }
    helper(FIXTURE_LIST, &lines.join("\n"))
}

/// Some repositories track their build folder. The build tool writes the reports there anew.
fn is_committed_report(file: &str) -> bool {
    let mut splits = USUAL_REPORT_FOLDERS.iter();
    let Some((module, _)) = splits.find_map(|folder| file.split_once(folder)) else {
        return false;
    };
    let is_data_folder = |name: &str| matches!(name, "fixtures" | "it" | "resources");
    !roles::in_test_folder("", module) && !module.split('/').any(is_data_folder)
}

#[cfg(test)]
#[allow(clippy::disallowed_methods, reason = "a test runs the line in a shell")]
mod tests {
    use std::fs;
    use std::process::Command;

    use patchproof_sdk::testing::repository;

    use super::*;

    #[test]
    fn neither_a_fixture_nor_its_copy_is_a_report() {
        let tracked_files = [
            "src/test/resources/surefire-reports/TEST-a.xml",
            "src/test/resources/app/target/surefire-reports/TEST-a.xml",
            "data [1]/test-results/TEST-a.xml",
            "old/target/surefire-reports/TEST-a.xml",
        ];
        let built_files = [
            "target/test-classes/surefire-reports/TEST-a.xml",
            "build/resources/test/test-results/TEST-a.xml",
            "build/test-results/test/TEST-a.xml",
            "src/app/target/surefire-reports/TEST-a.xml",
        ];
        repository(&tracked_files.map(|file| (file, "")));
        let tree = std::env::temp_dir().join(format!("report-files-{}", std::process::id()));
        for file in tracked_files.iter().chain(&built_files) {
            fs::create_dir_all(tree.join(path::split(file).0)).unwrap();
            fs::write(tree.join(file), "").unwrap();
        }
        fs::write(tree.join(FIXTURE_LIST), fixture_list("").contents).unwrap();

        let line = format!("{} | sort -z", list_command("."));
        let mut shell = Command::new("sh");
        let output = shell.args(["-c", &line]).current_dir(&tree).output();

        fs::remove_dir_all(tree).unwrap();
        let reports = [built_files[2], tracked_files[3], built_files[3]];
        let expected = reports.map(|file| format!("./{file}\0")).concat();
        assert_eq!(output.unwrap().stdout, expected.as_bytes());
    }
}
