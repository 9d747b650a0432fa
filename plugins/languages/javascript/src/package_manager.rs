//! Works out whether a workspace uses pnpm, Yarn or npm, and which version.

use patchproof_sdk::repo;
use patchproof_sdk::runner::Settings;

use crate::package::Package;

pub const LOCK_FILES: &str = "{package-lock.json,npm-shrinkwrap.json,yarn.lock,pnpm-lock.yaml}";

const PNPM_INSTALL: &str =
    r#"pnpm install --reporter=append-only --store-dir "$npm_config_cache/pnpm""#;
const DEFAULT_PNPM_VERSION: &str = "10";
const DEFAULT_MODERN_YARN_VERSION: &str = "4";

/// How to get a package manager, and how to install dependencies with it.
pub struct PackageManager {
    /// This npm package provides the manager. npm itself needs none.
    pub npm_package: Option<String>,
    pub install_command: String,
}

/// Chooses the package manager from the lock files, `package.json` and the user's settings.
pub fn choose_package_manager(workspace_root: &str, settings: &Settings) -> PackageManager {
    let package = Package::read(workspace_root);
    let is_requested = |manager: &str| {
        package.declared_version_of(manager).is_some()
            || settings.package_manager.as_deref() == Some(manager)
    };

    let pnpm_lock = repo::text(workspace_root, "pnpm-lock.yaml");
    if pnpm_lock.is_some() || is_requested("pnpm") {
        return pnpm(&package, &pnpm_lock.unwrap_or_default());
    }

    // If a project has lock files for both Yarn and npm, Yarn's is ignored.
    let yarn_lock = repo::text(workspace_root, "yarn.lock")
        .filter(|_| !repo::has(workspace_root, "package-lock.json"));
    if yarn_lock.is_some() || is_requested("yarn") {
        return yarn(&package, &yarn_lock.unwrap_or_default());
    }

    npm(workspace_root, settings)
}

fn pnpm(package: &Package, lock: &str) -> PackageManager {
    let version = package
        .declared_version_of("pnpm")
        .unwrap_or_else(|| pnpm_version_for_lock(lock));
    PackageManager {
        npm_package: Some(format!("pnpm@{version}")),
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
        Some(version) if !version.starts_with("1.") => Some(version),
        _ if lock.contains("__metadata") => Some(DEFAULT_MODERN_YARN_VERSION),
        _ => None,
    };
    match modern_version {
        Some(version) => PackageManager {
            npm_package: Some(format!("@yarnpkg/cli-dist@{version}")),
            install_command: "yarn install".into(),
        },
        None => PackageManager {
            npm_package: Some("yarn@1".into()),
            install_command: "yarn install --silent --ignore-engines".into(),
        },
    }
}

fn npm(workspace_root: &str, settings: &Settings) -> PackageManager {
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
    PackageManager {
        npm_package: None,
        install_command: format!("{try_locked_install} npm install --legacy-peer-deps {options}"),
    }
}
