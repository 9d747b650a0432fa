//! Puts what a skill.toml asks for into the words that the user reads before granting it.

use super::manifest::Manifest;

const EDIT_PERMISSION: &str = "change the files that go into the pull request, as the model can";
const PROCESS_PERMISSION: &str = "run commands of its choice in the sandbox, with the project's \
    toolchains and no network, and leave files there that the model's commands may run";
const NETWORK_PERMISSION: &str = "during set-up, use the network and your proxy settings, and so \
    send all that it can read to anyone";
const RECIPE_PERMISSION: &str = "add commands, variables and suites to the set-up and the tests \
    of any project, with all that the project's runner may do";

/// Returns one phrase for each permission that `manifest` asks for. Each follows "it may".
pub fn describe(manifest: &Manifest) -> Vec<String> {
    let toolchain = &manifest.toolchain;
    let setup = &manifest.setup;

    let mut folders = toolchain.folders.clone();
    for (variable, default_folder) in &toolchain.homes {
        folders.push(format!("${variable} or {default_folder}"));
    }

    let mut packages = Vec::new();
    for versioned_toolchain in manifest.toolchains.values() {
        folders.extend(versioned_toolchain.installed.clone());
        packages.extend(versioned_toolchain.packages.clone());
    }

    let requested_lists: [(&str, &[String]); 8] = [
        (
            "run these programs of yours, and read the folders they are installed in",
            &toolchain.programs,
        ),
        ("read these folders beside those programs", &toolchain.parts),
        ("read all that is in", &folders),
        ("have these packages fetched from conda-forge", &packages),
        (
            "with the container sandbox, have this image pulled and run",
            toolchain.image.as_slice(),
        ),
        ("see the variables", &toolchain.variables),
        ("during set-up, read", &setup.files),
        (
            "during set-up, see these variables and read the files that they name",
            &setup.variables,
        ),
    ];

    let mut permissions = Vec::new();
    for (action, items) in requested_lists {
        if !items.is_empty() {
            permissions.push(format!("{action}: {}", quote_all(items)));
        }
    }
    if let Some(tool) = &manifest.tool {
        if tool.edit {
            permissions.push(EDIT_PERMISSION.to_owned());
        }
        if tool.process {
            permissions.push(PROCESS_PERMISSION.to_owned());
        }
    }
    if manifest.recipe.is_some() {
        permissions.push(RECIPE_PERMISSION.to_owned());
    }
    if setup.network {
        permissions.push(NETWORK_PERMISSION.to_owned());
    }
    permissions
}

/// The skill's author wrote the items, so they are escaped as well as quoted.
fn quote_all(items: &[String]) -> String {
    let quoted_items: Vec<String> = items.iter().map(|item| format!("{item:?}")).collect();
    quoted_items.join(", ")
}
