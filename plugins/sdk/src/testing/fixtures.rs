//! Sets up the fake host for one test, and makes the values that the host would pass to a plugin.

use crate::runner::{Confidence, Output, Places, Project, Settings};
use crate::{host, process, run, trees};

/// Replaces the files that [`crate::repo`] shows in this test. Each entry is a path and its text.
pub fn repository(files: &[(&str, &str)]) {
    let contents_by_path = files
        .iter()
        .map(|(path, text)| (path.to_string(), text.as_bytes().to_vec()))
        .collect();
    host::FILES.set(contents_by_path);
}

/// Makes `handler` answer every call of [`process::run`] in this test.
pub fn commands(handler: impl Fn(&[String]) -> process::Finished + 'static) {
    host::COMMAND_HANDLER.set(Some(Box::new(handler)));
}

/// Sets what [`run::current`] returns in this test.
pub fn situation(situation: run::Situation) {
    host::SITUATION.set(Some(situation));
}

/// Returns the settings of a user who has configured nothing.
pub fn settings() -> Settings {
    Settings {
        arguments: Vec::new(),
        command: None,
        report: None,
        own_install: false,
        existing_environment: false,
        package_manager: None,
        requirements_file: None,
        as_of: None,
    }
}

/// Returns a project at the repository's root.
pub fn project() -> Project {
    Project {
        root: String::new(),
        confidence: Confidence::Certain,
        reason: String::new(),
        uses: Vec::new(),
    }
}

/// Returns folders that are named after their fields, such as `/tree` and `/exchange`.
pub fn places() -> Places {
    Places {
        tree: "/tree".into(),
        environment: "/environment".into(),
        downloads: "/downloads".into(),
        build: "/build".into(),
        exchange: "/exchange".into(),
    }
}

/// Returns what the calls about trees get for [`project`] and [`places`].
pub fn tree_project() -> trees::Project {
    let places = places();
    trees::Project {
        root: String::new(),
        arguments: Vec::new(),
        tree: places.tree,
        environment: places.environment,
        build: places.build,
    }
}

/// Returns the output of a command that both printed `text` and wrote it to its only report file.
pub fn output(text: &str, exit_status: i32) -> Output {
    Output {
        exit_status: Some(exit_status),
        text: text.to_owned(),
        reports: vec![text.to_owned()],
    }
}
