//! The supervisor's side of a container: start it, and remove it however the command ends.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rustix::process::{Resource, getegid, geteuid, getrlimit};

use super::frame::{PRINT_END, PRINT_START};
use super::{Container, Engine, lend};
use crate::sandbox::supervisor::bare_command;
use crate::sandbox::{Job, SYSTEM_PATH};

const USUAL_MEMORY_MIB: u32 = 4096;
const USUAL_PROCESSES: u32 = 2048;
const NOBODY: u32 = 65534;

/// The container's first process. Its orders come as one line of input, as other users could read arguments.
/// When that input closes it ends all others. Docker adds the user's proxies, with their passwords, to every container.
fn first_process() -> String {
    format!(
        r#"n='
'
unset HTTP_PROXY HTTPS_PROXY FTP_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy ftp_proxy all_proxy no_proxy
IFS= read -r orders || exit
exec 3<&0 2>/dev/null
{{ read -r _ <&3; kill -KILL -1; }} >/dev/null &
(eval "$orders") </dev/null 2>&1 3<&-
status=$?
kill -KILL -1
{PRINT_END}
exit $status"#
    )
}

fn quoted(text: &str) -> String {
    format!(
        "'{}'",
        text.replace('\'', r"'\''").replace('\n', r#"'"$n"'"#)
    )
}

fn orders(job: &Job) -> Result<String> {
    let export = |(name, value): (&String, &String)| {
        // The image's own folders come before the system's, as its toolchain is in them.
        let value = match value.split_once(SYSTEM_PATH[0]).filter(|_| name == "PATH") {
            Some((own, rest)) => format!(
                r#"{}"${{PATH:+$PATH:}}"{}{}"#,
                quoted(own),
                SYSTEM_PATH[0],
                quoted(rest)
            ),
            None => quoted(value),
        };
        format!("{}={value}", quoted(name))
    };
    let words = job
        .variables
        .iter()
        .map(export)
        .chain(job.command.iter().map(|word| quoted(word)));
    let folder = quoted(
        job.folder
            .to_str()
            .context("the folder's path is not text")?,
    );
    // As under a rootless Docker, which gives the user another id.
    let check = |path: &PathBuf| {
        format!(
            "[ -w {} ] || {{ echo 'its user cannot write our folders'; exit; }}; ",
            quoted(&path.to_string_lossy())
        )
    };
    let (check, words) = (
        job.access.writable.first().map(check).unwrap_or_default(),
        words.collect::<Vec<_>>().join(" "),
    );
    let line = format!("{check}{PRINT_START}; cd {folder} && exec env -- {words}\n");
    ensure!(
        !line.contains('\0'),
        "a variable or an argument holds a NUL"
    );
    Ok(line)
}

impl Container {
    fn client(&self) -> Command {
        let mut command = bare_command(&self.program);
        command.envs(&self.variables).arg("--log-level=error");
        command
    }

    fn run_arguments(
        &self,
        job: &Job,
        name: &str,
        (user, group): (u32, u32),
    ) -> Result<Vec<String>> {
        let memory = self
            .settings
            .memory_mib
            .map_or(USUAL_MEMORY_MIB, Into::into);
        let processes = self.settings.processes.map_or(USUAL_PROCESSES, Into::into);
        let network = if job.access.network { "host" } else { "none" };
        let mut line = format!(
            "run --rm --interactive --pull=never --name={name} --label=patchproof --log-driver=none --no-healthcheck \
             --user={user}:{group} --cap-drop=ALL --security-opt=no-new-privileges --security-opt=label=disable \
             --network={network} --memory={memory}m --memory-swap={memory}m --pids-limit={processes} \
             --read-only --tmpfs=/tmp:rw,exec,mode=1777 --shm-size={memory}m --entrypoint=/bin/sh"
        );
        if self.engine == Engine::Podman {
            line += " --http-proxy=false --image-volume=ignore";
            line += if user == NOBODY {
                ""
            } else {
                " --userns=keep-id"
            };
            // Its defaults may lie above what it may have itself.
            for (limit, resource, enough) in [
                ("nofile", Resource::Nofile, 1 << 20),
                ("nproc", Resource::Nproc, 1 << 14),
            ] {
                let most = getrlimit(resource)
                    .maximum
                    .map_or(enough, |most| most.min(enough));
                line.extend(
                    cfg!(target_os = "linux").then(|| format!(" --ulimit={limit}={most}:{most}")),
                );
            }
        }
        let readable = job.access.readable.iter().map(|path| (path, ",readonly"));
        let mounts: BTreeMap<_, _> = readable
            .chain(job.access.writable.iter().map(|path| (path, "")))
            .collect();
        let mut arguments: Vec<String> = line.split_whitespace().map(String::from).collect();
        for (path, mode) in mounts {
            let path = path
                .to_str()
                .context("a folder's path is not text")?
                .replace('"', "\"\"");
            arguments.push(format!(
                r#"--mount=type=bind,"src={path}","dst={path}"{mode}"#
            ));
        }
        arguments.extend([
            self.image_id.clone().context("no image is chosen")?,
            "-c".into(),
            first_process(),
        ]);
        Ok(arguments)
    }

    fn remove(&self, name: &str) {
        let at_once = (self.engine == Engine::Podman).then_some("--time=0");
        let _ = self
            .client()
            .args(["rm", "--force", "--volumes"])
            .args(at_once)
            .arg(name)
            .output();
    }
}

/// Gives the command's exit status, once its container is gone.
pub fn attend(container: &Container, job: &Job) -> Result<Option<i32>> {
    let mut user = (geteuid().as_raw(), getegid().as_raw());
    if user.0 == 0 {
        user = (NOBODY, NOBODY);
        job.access
            .writable
            .iter()
            .try_for_each(|folder| lend::to(NOBODY, folder))?;
    }
    let (name, orders) = (
        format!("patchproof-{:016x}", fastrand::u64(..)),
        orders(job)?,
    );
    let client = container
        .client()
        .args(container.run_arguments(job, &name, user)?)
        .stdin(Stdio::piped())
        .spawn();
    let mut client =
        client.with_context(|| format!("cannot start {}", container.program.display()))?;
    let mut lifeline = client.stdin.take().context("the engine has no input")?;
    // If the engine has failed already, its own words say why.
    let _ = lifeline.write_all(orders.as_bytes());

    let (sender, ends) = mpsc::channel();
    let host_gone = sender.clone();
    std::thread::spawn(move || host_gone.send(io::stdin().read(&mut [0]).ok().and(None)));
    let waiting = std::thread::spawn(move || {
        sender.send(client.wait().ok().and_then(|status| status.code()))
    });
    let status = ends.recv()?;
    drop(lifeline);
    // Again and again, as the container may not have been made yet.
    while status.is_none() && !waiting.is_finished() {
        container.remove(&name);
        std::thread::sleep(Duration::from_millis(50));
    }
    // After a failure of its own, the engine may not have removed it.
    if status != Some(0) {
        container.remove(&name);
    }
    Ok(status)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_reaches_the_command_as_it_is() {
        let pieces = [
            "'", "\"", "\n", "\\", "$n", "$(x)", "`", " ", "\t", "é", "*", "=", "\r", "-", "#",
        ];
        for seed in 0..100 {
            let mut random = fastrand::Rng::with_seed(seed);
            let [value, word] = [(); 2].map(|()| {
                (0..12)
                    .map(|_| pieces[random.usize(..pieces.len())])
                    .collect::<String>()
            });
            let mut job = Job::bare(
                ["/bin/sh", "-c", r#"printf '%s|%s' "$V" "$0""#, &word]
                    .map(String::from)
                    .into(),
            );
            job.variables.insert("V".into(), value.clone());
            let line = orders(&job).unwrap();
            assert_eq!(line.matches('\n').count(), 1);
            let output = bare_command("/bin/sh")
                .args(["-c", &format!("n='\n'; {line}")])
                .output()
                .unwrap();
            assert_eq!(
                String::from_utf8(output.stdout).unwrap(),
                format!("\0began{value}|{word}"),
                "seed {seed}"
            );
        }
    }
}
