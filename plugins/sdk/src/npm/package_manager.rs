//! Works out whether a workspace uses pnpm, Yarn or npm, and which version.

use crate::runner::Settings;
use crate::{path, repo};

use super::package::Package;

pub(super) const LOCK_FILES: &str =
    "{package-lock.json,npm-shrinkwrap.json,yarn.lock,pnpm-lock.yaml}";

const PNPM_INSTALL: &str = "pnpm install --reporter=append-only";
const DEFAULT_PNPM_VERSION: &str = "10";
const DEFAULT_MODERN_YARN_VERSION: &str = "4";

/// How to get a package manager, and how to install dependencies with it.
pub(super) struct PackageManager {
    /// This is the name of its program.
    pub name: &'static str,
    /// These npm packages provide the manager, and any other that the project's scripts may call.
    pub npm_packages: Vec<String>,
    pub install_command: String,
}

/// Chooses the package manager from the lock files, `package.json` and the user's settings.
pub(super) fn choose_package_manager(workspace_root: &str, settings: &Settings) -> PackageManager {
    let package = Package::read(workspace_root);
    let is_requested = |manager: &str| {
        package.asks_for(manager) || settings.package_manager.as_deref() == Some(manager)
    };

    let pnpm_lock = repo::text(workspace_root, "pnpm-lock.yaml");
    let is_pnpm_workspace =
        repo::has(workspace_root, "pnpm-workspace.yaml") && !repo::has(workspace_root, LOCK_FILES);
    if pnpm_lock.is_some() || is_pnpm_workspace || is_requested("pnpm") {
        return pnpm(&package, &pnpm_lock.unwrap_or_default());
    }

    let yarn_lock = repo::text(workspace_root, "yarn.lock");
    let yarn = yarn(&package, yarn_lock.as_deref().unwrap_or_default());
    let has_only_yarn_lock = yarn_lock.is_some() && !repo::has(workspace_root, "package-lock.json");
    if has_only_yarn_lock || is_requested("yarn") {
        return yarn;
    }

    let mut npm = npm(&package, workspace_root, settings);
    // With lock files for both, npm installs, but the project's scripts and CI may call Yarn.
    if yarn_lock.is_some() {
        npm.npm_packages.extend(yarn.npm_packages);
    }
    npm
}

/// Returns the command that runs a script of the package at `package_root` when it is followed by
/// the script's name. That is `npm run`, unless `devEngines` rules npm out there or above.
pub fn run_script_command(package_root: &str) -> String {
    for folder in path::upwards(package_root) {
        if let Some(manager) = Package::read(folder).manager_in_place_of_npm() {
            return format!("{manager} run");
        }
    }
    "npm run".into()
}

fn pnpm(package: &Package, lock: &str) -> PackageManager {
    let version = package
        .declared_version_of("pnpm")
        .unwrap_or_else(|| pnpm_version_for_lock(lock));
    PackageManager {
        name: "pnpm",
        npm_packages: vec![format!("pnpm@{version}")],
        install_command: PNPM_INSTALL.into(),
    }
}

/// Returns a major version of pnpm that can read a lock file, whose first line gives the version
/// of its format, as in `lockfileVersion: '6.0'`.
fn pnpm_version_for_lock(lock: &str) -> &'static str {
    let first_line = lock.lines().next().unwrap_or_default();
    match first_line.chars().find(char::is_ascii_digit) {
        Some('5') => "7",
        Some('6') => "8",
        _ => DEFAULT_PNPM_VERSION,
    }
}

fn yarn(package: &Package, lock: &str) -> PackageManager {
    // Yarn 2 and later are a different npm package, and only their lock files have `__metadata`.
    let modern_version = match package.declared_version_of("yarn") {
        Some(version) if first_number(version).is_some_and(|major| major > 1) => Some(version),
        _ if lock.contains("__metadata") => Some(DEFAULT_MODERN_YARN_VERSION),
        _ => None,
    };
    match modern_version {
        Some(version) => PackageManager {
            name: "yarn",
            npm_packages: vec![format!("@yarnpkg/cli-dist@{version}")],
            install_command: "yarn install".into(),
        },
        None => PackageManager {
            name: "yarn",
            npm_packages: vec!["yarn@1".into()],
            install_command: "yarn install --silent --ignore-engines".into(),
        },
    }
}

/// Returns the major version with which a version or a range such as `^4.1` starts.
fn first_number(version: &str) -> Option<u32> {
    let mut numbers = version.split(|c: char| !c.is_ascii_digit());
    numbers.find_map(|number| number.parse().ok())
}

fn npm(package: &Package, workspace_root: &str, settings: &Settings) -> PackageManager {
    let date_option = match &settings.as_of {
        Some(day) => format!("--before={day}"),
        None => String::new(),
    };
    let options = format!("--no-audit --no-fund --loglevel=error {date_option}");

    // `npm ci` installs exactly what is locked, but refuses a lock file that is out of date.
    let try_locked_install = if repo::has(workspace_root, LOCK_FILES) {
        format!("npm ci {options} || npm ci {options} --ignore-scripts ||")
    } else {
        String::new()
    };
    // npm refuses to work if it is not a version that `devEngines` accepts.
    let required_npm = package
        .required_version_of("npm")
        .map(|range| format!("npm@{range}"));
    PackageManager {
        name: "npm",
        npm_packages: required_npm.into_iter().collect(),
        install_command: format!("{try_locked_install} npm install --legacy-peer-deps {options}"),
    }
}
