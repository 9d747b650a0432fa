//! Finds where a dependency is installed, in each ecosystem that the repository uses.

use patchproof_sdk::{path, process, repo};

/// A locator prints this before each location, which sets it apart from any warning.
const LOCATION_PREFIX: &str = "found ";
const MAX_PROJECT_FOLDERS: usize = 200;
const MAX_LOCATIONS: usize = 4;

struct Ecosystem {
    manifests: &'static [&'static str],
    /// This shell script gets `input`, the dependency's name, and then each manifest's folder.
    locator: &'static str,
    /// This is whatever else the locator needs: a program to run, or the folders to look in.
    input: &'static str,
}

const ECOSYSTEMS: [Ecosystem; 6] = [
    Ecosystem {
        manifests: &[
            "**/pyproject.toml",
            "**/setup.{py,cfg}",
            "**/*requirements*.txt",
            "**/requirements/*.txt",
            "**/Pipfile",
        ],
        locator: include_str!("../helpers/locate_python.sh"),
        input: include_str!("../helpers/locate_python.py"),
    },
    Ecosystem {
        manifests: &["**/package.json"],
        locator: include_str!("../helpers/locate_in_project.sh"),
        input: "node_modules node_modules/.pnpm/node_modules",
    },
    Ecosystem {
        manifests: &["**/go.mod"],
        locator: include_str!("../helpers/locate_go.sh"),
        input: "",
    },
    Ecosystem {
        manifests: &["**/Cargo.toml"],
        locator: include_str!("../helpers/locate_rust.sh"),
        input: "",
    },
    Ecosystem {
        manifests: &["**/Gemfile"],
        locator: include_str!("../helpers/locate_ruby.sh"),
        input: "",
    },
    Ecosystem {
        manifests: &["**/composer.json"],
        locator: include_str!("../helpers/locate_in_project.sh"),
        input: "vendor",
    },
];

/// Returns the absolute path of each folder or single file that holds the dependency. There may be
/// several, as when two versions are installed.
pub fn installed_locations(name: &str) -> Result<Vec<String>, String> {
    let mut locations = Vec::new();
    for ecosystem in &ECOSYSTEMS {
        for location in ecosystem.locate(name)? {
            if !locations.contains(&location) {
                locations.push(location);
            }
        }
    }
    if locations.is_empty() {
        return Err(format!(
            "No installed dependency is named {name}. Give its name as the manifest has it, or \
             look for it with run_command."
        ));
    }
    locations.truncate(MAX_LOCATIONS);
    Ok(locations)
}

impl Ecosystem {
    fn locate(&self, name: &str) -> Result<Vec<String>, String> {
        let folders = self.project_folders();
        if folders.is_empty() {
            return Ok(Vec::new());
        }

        let words = ["sh", "-c", self.locator, "sh", self.input, name];
        let mut command = Vec::from(words.map(String::from));
        command.extend(folders);
        let output = process::run(&command)?.output;
        let locations = output
            .lines()
            .filter_map(|line| line.strip_prefix(LOCATION_PREFIX));
        Ok(locations.map(String::from).collect())
    }

    /// Returns the folders that have a manifest, with the outermost first.
    fn project_folders(&self) -> Vec<String> {
        let mut folders: Vec<String> = repo::find("", self.manifests)
            .iter()
            .map(|manifest| format!("./{}", path::split(manifest).0))
            .collect();
        folders.sort_by_key(|folder| (folder.len(), folder.clone()));
        folders.dedup();
        folders.truncate(MAX_PROJECT_FOLDERS);
        folders
    }
}
