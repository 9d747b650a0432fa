//! Runs commands in the sandbox, with the toolchains and variables that the projects need.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::project::Project;
use super::state::Testbed;
use crate::plugin::types::runner::Script;
use crate::sandbox::{Access, Job, JobOutcome, SYSTEM_PATH};
use crate::skills::{HostAccess, Service, Skill};
use crate::workspace::{ConfinedFolder, Scratch, make_empty_folder};

const MAX_SCRIPT_OUTPUT_BYTES: usize = 512 << 10;
/// Where results arrive as lines of output, this much of the text between two of them is kept.
const MAX_BYTES_BETWEEN_RESULTS: usize = 16 << 10;

/// This shell script starts the service `$1`, waits up to a minute for the check `$2` to succeed,
/// and then runs its remaining arguments as a command.
const START_SERVICE_SCRIPT: &str = concat!(
    r#"log=$(mktemp); sh -c "$1" >"$log" 2>&1 & tries=0
        until sh -c "$2" >/dev/null 2>&1; do
            tries=$((tries + 1)); sleep 0.1
            [ $tries -lt 600 ] || { echo "This service did not become ready: $1"; "#,
    r#"tail -n 20 "$log"; exit 127; }
        done; shift 2; exec "$@""#
);

/// What a command may reach, and the limits that it runs under.
pub(super) struct CommandEnvironment<'a> {
    /// This provides the command's home, temporary and cache folders.
    pub scratch: &'a Scratch,
    pub grant: HostAccess,
    /// The command may write these folders, besides the copy and the scratch folders.
    pub writable: Vec<PathBuf>,
    /// These services, such as a database, are started before the command.
    pub services: Vec<Service>,
    pub timeout: Duration,
    /// This matches the lines of output that hold test results, which are never cut.
    pub result_lines: Option<regex::bytes::Regex>,
}

impl<'a> CommandEnvironment<'a> {
    /// Returns an environment without the network, with the toolchains of all of `projects`.
    pub fn offline(testbed: &Testbed, projects: &[&Project], scratch: &'a Scratch) -> Self {
        // Going backwards lets the first project's programs and variables take precedence.
        let mut grant = HostAccess::default();
        for project in projects.iter().rev() {
            let project_grant = project_grant(testbed, project);
            grant.readable_paths.extend(project_grant.readable_paths);
            grant.path.splice(..0, project_grant.path);
            grant.variables.extend(project_grant.variables);

            grant.variables.extend(project.offline_variables());
        }

        let mut services: Vec<Service> = projects
            .iter()
            .flat_map(|project| project.user_settings().services.clone())
            .collect();
        services.dedup_by(|service, previous| service.start == previous.start);

        Self {
            scratch,
            grant,
            writable: Vec::new(),
            services,
            timeout: testbed.command_timeout(),
            result_lines: None,
        }
    }
}

/// Returns the toolchain, dependencies and variables that `project`'s commands get.
pub(super) fn project_grant(testbed: &Testbed, project: &Project) -> HostAccess {
    let skill = project.skill();
    project.extend_grant(skill.host_access(&testbed.options.host, &testbed.sandbox))
}

/// Runs a command for the model or for a plugin, in the repository's root and with every project's
/// toolchain. A `plugin` brings its toolchain too.
pub fn run_command(
    testbed: &Testbed,
    command: Vec<String>,
    plugin: Option<&Skill>,
    scratch: &Scratch,
    output_limit: usize,
) -> Result<JobOutcome> {
    let projects: Vec<&Project> = testbed.projects.iter().collect();
    let mut command_environment = CommandEnvironment::offline(testbed, &projects, scratch);
    if let Some(skill) = plugin {
        let plugin_grant = skill.host_access(&testbed.options.host, &testbed.sandbox);
        add_plugin_grant(&mut command_environment.grant, plugin_grant);
    }

    testbed.sandbox.run(&Job {
        output_limit,
        ..build_job(testbed, &command_environment, Path::new(""), command)
    })
}

/// Adds a plugin's toolchain. Its programs rank below the projects' and above the system's.
fn add_plugin_grant(grant: &mut HostAccess, plugin_grant: HostAccess) {
    let system_start = grant
        .path
        .iter()
        .position(|folder| folder == Path::new(SYSTEM_PATH[0]))
        .unwrap_or(grant.path.len());
    grant
        .path
        .splice(system_start..system_start, plugin_grant.path);
    grant.readable_paths.extend(plugin_grant.readable_paths);
    grant.variables.extend(plugin_grant.variables);
}

/// Runs the commands of `script` in the project's folder until one fails. The result has the last
/// command's exit status and the output of them all.
///
/// `runner_call` names the plugin function that returned the script, for error messages.
pub(super) fn run_script(
    testbed: &Testbed,
    project: &Project,
    runner_call: &str,
    script: &Script,
    command_environment: &CommandEnvironment,
) -> Result<JobOutcome> {
    write_helpers(project, runner_call, script, command_environment.scratch)?;

    let mut result = JobOutcome {
        status: Some(0),
        output: String::new(),
        last_result_time: None,
    };
    for command in &script.commands {
        let job = build_job(
            testbed,
            command_environment,
            project.root(),
            command.clone(),
        );
        let finished = testbed.sandbox.run(&job)?;
        result = JobOutcome {
            output: result.output + &finished.output,
            ..finished
        };
        if result.status != Some(0) {
            break;
        }
    }
    Ok(result)
}

/// Empties the exchange folder, and writes the script's helper files into it.
fn write_helpers(
    project: &Project,
    runner_call: &str,
    script: &Script,
    scratch: &Scratch,
) -> Result<()> {
    make_empty_folder(&scratch.exchange())?;
    let exchange = ConfinedFolder::open(&scratch.exchange())?;

    for helper in &script.helpers {
        let path = Path::new(&helper.name);
        if path.file_name() != Some(path.as_os_str()) {
            let problem = format!("{:?} is not a plain file name", helper.name);
            return Err(project.runner().call_error(runner_call, &problem));
        }
        exchange.write(path, helper.contents.as_bytes())?;
    }
    Ok(())
}

/// Describes `command` to the sandbox. `folder` is relative to the repository's root.
fn build_job(
    testbed: &Testbed,
    command_environment: &CommandEnvironment,
    folder: &Path,
    mut command: Vec<String>,
) -> Job {
    let CommandEnvironment { grant, scratch, .. } = command_environment;
    let copy_root = testbed.copy.tree_path();

    let mut writable = command_environment.writable.clone();
    writable.extend(scratch.folders());
    writable.push(copy_root.clone());
    writable.push(testbed.copy.build_path());

    let readable = grant
        .readable_paths
        .iter()
        .filter(|path| !writable.contains(path) && path.exists())
        .cloned()
        .collect();

    // The first service must start first, so it becomes the outermost wrapper.
    for service in command_environment.services.iter().rev() {
        command = wrap_with_service(command, service);
    }

    let output_limit = match command_environment.result_lines {
        Some(_) => MAX_BYTES_BETWEEN_RESULTS,
        None => MAX_SCRIPT_OUTPUT_BYTES,
    };
    Job {
        command,
        folder: copy_root.join(folder),
        variables: grant.command_variables(scratch),
        access: Access {
            readable,
            writable,
            substitutes: testbed.copy.substitutes(),
            network: grant.network,
        },
        timeout: command_environment.timeout,
        output_limit,
        result_lines: command_environment.result_lines.clone(),
    }
}

/// Returns a command that starts `service` and then runs `command`. Each sandboxed command has a
/// private network, so a service that was started separately could not be reached.
fn wrap_with_service(command: Vec<String>, service: &Service) -> Vec<String> {
    let shell = ["sh", "-c", START_SERVICE_SCRIPT, "sh"];
    let mut wrapped: Vec<String> = shell.map(String::from).into();
    wrapped.push(service.start.clone());
    wrapped.push(service.ready.clone());
    wrapped.extend(command);
    wrapped
}

/// Returns the command that runs `line` in a shell, which stops at the first failure.
pub(super) fn shell_command(line: &str) -> Vec<String> {
    vec!["sh".into(), "-ec".into(), line.into()]
}
