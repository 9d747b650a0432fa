//! Spares a repeat under Maven the work of compiling. `helpers/compiled_classes.sh` does that.

use patchproof_sdk::path;
use patchproof_sdk::runner::{Helper, Places, Settings};
use patchproof_sdk::script::{helper, quote, quote_all};

/// This folder of the project's build folder holds an archive of classes for each tree.
pub const CACHE_FOLDER: &str = "classes";
const SCRIPT_NAME: &str = "compiled_classes.sh";
const SCRIPT: &str = include_str!("../helpers/compiled_classes.sh");

/// Returns the helper file that a script with a line from [`reusing`] must include.
pub fn script_helper() -> Helper {
    helper(SCRIPT_NAME, SCRIPT)
}

/// Returns a shell line that restores the classes, runs `maven`, and saves them. `maven` must set
/// `$status`.
pub fn reusing(maven: &str, settings: &Settings, places: &Places) -> String {
    let script = quote(&path::join(&places.exchange, SCRIPT_NAME));
    let folders = quote_all([&places.tree, &path::join(&places.build, CACHE_FOLDER)]);
    let options = quote(&quote_all(&settings.arguments));
    // The suites of a project share the cache, and may differ in their variables alone.
    let variables = "$(env | grep -v -e ^HOME= -e ^TMPDIR= -e ^JAVA_TOOL_OPTIONS= | sort)";
    format!(
        ". {script}; restore_classes {folders} {options}\"{variables}\"; {maven}; \
         [ $status != 0 ] || save_classes {folders}"
    )
}

#[cfg(test)]
#[allow(clippy::disallowed_methods, reason = "a test runs the line in a shell")]
mod tests {
    use std::fs;
    use std::process::Command;

    use patchproof_sdk::testing::settings;

    use super::*;

    /// This stands in for Maven: it compiles unless the class is there, and then runs a test that
    /// leaves a file behind.
    const BUILD: &str = "ls target 2>/dev/null; mkdir -p target/maven-status; \
        [ -f target/class ] || { cp source target/class; touch target/maven-status/list; }; \
        cat target/class; sleep 0.05; touch -d yesterday target/leftover; status=0";

    #[test]
    fn only_the_same_sources_get_the_classes_and_nothing_that_the_tests_wrote() {
        let folder = std::env::temp_dir().join(format!("classes-{}", std::process::id()));
        let subfolder = |name| folder.join(name).display().to_string();
        let places = Places {
            tree: subfolder("tree"),
            build: subfolder("build"),
            exchange: subfolder(""),
            environment: String::new(),
            downloads: String::new(),
        };
        fs::create_dir_all(&places.tree).unwrap();
        fs::write(folder.join(SCRIPT_NAME), SCRIPT).unwrap();
        let run_after = |edit: &str| {
            let build = reusing(BUILD, &settings(), &places);
            let output = Command::new("sh")
                .args(["-c", &format!("rm -rf target; {edit}; {build}")])
                .current_dir(&places.tree)
                .output();
            String::from_utf8(output.unwrap().stdout).unwrap()
        };

        let outputs = ["printf a >source", ":", "printf b >source"].map(run_after);

        fs::remove_dir_all(&folder).unwrap();
        assert_eq!(outputs, ["a", "class\nmaven-status\na", "b"]);
    }
}
