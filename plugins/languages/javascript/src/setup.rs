//! Installs dependencies with the package manager that the project uses.

use patchproof_sdk::runner::{Places, Project, Script, Settings, Setup};
use patchproof_sdk::script::{quote, shell, variables};
use patchproof_sdk::{path, repo};

use crate::package::Package;

const LOCKS: &str = "{package-lock.json,npm-shrinkwrap.json,yarn.lock,pnpm-lock.yaml}";

pub fn prepare(project: &Project, settings: &Settings, places: &Places) -> Setup {
    let is_workspace = |folder: &&str| {
        repo::has(folder, LOCKS)
            || repo::has(folder, "pnpm-workspace.yaml")
            || !Package::read(folder).0["workspaces"].is_null()
    };
    let top = path::upwards(&project.root)
        .find(is_workspace)
        .unwrap_or(&project.root);
    let enter = format!("cd {}", quote(&format!("{}/{top}", places.tree)));
    let (manager, install) = manager(top, settings);

    let prefix = quote(&places.environment);
    let bare = match manager {
        _ if settings.existing_environment => {
            Some(format!("{enter} && ln -sfn {prefix} node_modules"))
        }
        Some(package) => Some(format!(
            "npm install --silent --global --prefix {prefix} {}",
            quote(&package)
        )),
        None => None,
    };
    // Install scripts that download a browser often fail, and unit tests seldom need them.
    let install =
        format!("{enter} && {{ [ -d node_modules ] || {install} || {install} --ignore-scripts; }}");
    let tools = |folder: &str| {
        format!(
            "{}/{}",
            places.tree,
            path::join(folder, "node_modules/.bin")
        )
    };
    Setup {
        script: Script {
            helpers: Vec::new(),
            commands: bare.iter().map(|line| shell(line)).collect(),
        },
        install: vec![shell(&install)],
        datable: !repo::has(top, LOCKS),
        inputs: repo::globs_in(
            top,
            &[
                LOCKS,
                "**/package.json",
                "{.npmrc,.yarnrc.yml,pnpm-workspace.yaml}",
            ],
        ),
        path: vec![
            tools(&project.root),
            tools(top),
            format!("{}/bin", places.environment),
        ],
        variables: variables(&[
            ("npm_config_cache", &places.downloads),
            ("npm_config_update_notifier", "false"),
            ("PUPPETEER_SKIP_DOWNLOAD", "1"),
            ("CYPRESS_INSTALL_BINARY", "0"),
            ("HUSKY", "0"),
            ("YARN_ENABLE_GLOBAL_CACHE", "false"),
            ("YARN_NODE_LINKER", "node-modules"),
            ("NO_COLOR", "1"),
        ]),
        offline_variables: variables(&[
            ("npm_config_offline", "true"),
            ("npm_config_cache", &format!("{}/npm", places.build)),
        ]),
        ..Setup::default()
    }
}

/// The npm package that holds the manager, if it is not npm itself, and its install command.
fn manager(top: &str, settings: &Settings) -> (Option<String>, String) {
    let package = Package::read(top);
    let declared = |name: &str| {
        package.0["packageManager"]
            .as_str()?
            .strip_prefix(name)?
            .strip_prefix('@')?
            .split('+')
            .next()
    };
    let asked = |name| {
        (declared(name).is_some() || settings.package_manager.as_deref() == Some(name))
            .then(String::new)
    };
    if let Some(lock) = repo::text(top, "pnpm-lock.yaml").or(asked("pnpm")) {
        let format = lock
            .lines()
            .next()
            .unwrap_or_default()
            .trim_start_matches(|c: char| !c.is_ascii_digit());
        let fitting = [("5", "7"), ("6", "8")]
            .iter()
            .find(|(old, _)| format.starts_with(old))
            .map_or("10", |(_, major)| major);
        let version = declared("pnpm").unwrap_or(fitting);
        return (
            Some(format!("pnpm@{version}")),
            r#"pnpm install --reporter=append-only --store-dir "$npm_config_cache/pnpm""#.into(),
        );
    }
    if let Some(lock) = repo::text(top, "yarn.lock")
        .filter(|_| !repo::has(top, "package-lock.json"))
        .or(asked("yarn"))
    {
        let modern = declared("yarn")
            .filter(|version| !version.starts_with("1."))
            .or(lock.contains("__metadata").then_some("4"));
        return match modern {
            Some(version) => (
                Some(format!("@yarnpkg/cli-dist@{version}")),
                "yarn install".into(),
            ),
            None => (
                Some("yarn@1".into()),
                "yarn install --silent --ignore-engines".into(),
            ),
        };
    }
    let dated = settings
        .as_of
        .as_ref()
        .map(|day| format!("--before={day}"))
        .unwrap_or_default();
    let options = format!("--no-audit --no-fund --loglevel=error {dated}");
    let clean = if repo::has(top, LOCKS) {
        format!("npm ci {options} || npm ci {options} --ignore-scripts ||")
    } else {
        String::new()
    };
    (
        None,
        format!("{clean} npm install --legacy-peer-deps {options}"),
    )
}
