//! Works out which test files Maven or Gradle must run.

use patchproof_sdk::runner::Selection;
use patchproof_sdk::script::selected_files;
use patchproof_sdk::{path, repo};

/// Returns the selected files that this tree has, relative to `root`, or `None` if all must run.
pub fn files_to_run(root: &str, selection: &Selection) -> Option<Vec<String>> {
    let mut files = Vec::new();
    for file in selected_files(root, selection)? {
        let class = class_name(&file)?;
        match repo::text(root, &file) {
            Some(source) if is_only_inherited(class, &source) => return None,
            Some(_) => files.push(file),
            // This is a folder with a dot in its name.
            None if repo::has(&path::join(root, &file), "**") => return None,
            None => {}
        }
    }
    Some(files)
}

/// Returns a file's name without its extension. A name with no extension is taken to be a folder.
pub fn class_name(file: &str) -> Option<&str> {
    let (_, file_name) = path::split(file);
    let (class, _extension) = file_name.split_once('.')?;
    Some(class)
}

/// The tests of such a class run under the names of its subclasses, which may be in any module.
fn is_only_inherited(class: &str, source: &str) -> bool {
    let declarations = [
        format!("abstract class {class}"),
        format!("interface {class}"),
    ];
    declarations
        .iter()
        .any(|declaration| source.contains(declaration))
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    #[test]
    fn missing_files_are_skipped_and_folders_and_base_classes_run_everything() {
        repository(&[
            ("p/SumTest.java", "class SumTest {}"),
            ("p/BaseTest.java", "public abstract class BaseTest {}"),
            ("p/v1.0/OldTest.java", ""),
        ]);
        for (file, expected) in [
            ("p/GoneTest.java", Some(vec!["SumTest.java".to_owned()])),
            ("p/BaseTest.java", None),
            ("p/v1.0", None),
            ("p/src", None),
        ] {
            let selection = Selection::Files(vec!["p/SumTest.java".into(), file.into()]);
            assert_eq!(files_to_run("p", &selection), expected, "{file}");
        }
    }
}
