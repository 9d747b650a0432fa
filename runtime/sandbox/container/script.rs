//! Writes the shell code that runs inside a container.
//!
//! There are two parts. The init script is the same for every job and is the container's first
//! process. The job script is one line that the init script reads from standard input and runs.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::output_filter::{PRINT_END_MARKER, PRINT_START_MARKER};
use crate::sandbox::job::Job;
use crate::sandbox::system::SYSTEM_PATH;

/// Returns the script of the container's first process. In order, the script:
///
/// 1. sets `$n` to a newline, for [`shell_quote`];
/// 2. removes the proxy variables, which Docker adds to every container with their passwords;
/// 3. reads the job script;
/// 4. starts a watcher that kills every other process when standard input closes;
/// 5. runs the job script, and kills whatever it leaves running;
/// 6. prints the end marker, and exits with the job's status.
pub fn init_script() -> String {
    let proxy_variables = "HTTP_PROXY HTTPS_PROXY FTP_PROXY ALL_PROXY NO_PROXY \
                           http_proxy https_proxy ftp_proxy all_proxy no_proxy";
    format!(
        r#"n='
'
unset {proxy_variables}
IFS= read -r orders || exit
exec 3<&0 2>/dev/null
{{ read -r _ <&3; kill -KILL -1; }} >/dev/null &
(eval "$orders") </dev/null 2>&1 3<&-
status=$?
kill -KILL -1
{PRINT_END_MARKER}
exit $status"#
    )
}

/// Returns the one line that prints the start marker and runs `job` with its folder and variables.
pub fn job_script(job: &Job) -> Result<String> {
    let mut env_arguments = Vec::new();
    for (name, value) in &job.variables {
        env_arguments.push(assignment(name, value));
    }
    for argument in &job.command {
        env_arguments.push(shell_quote(argument));
    }
    let env_arguments = env_arguments.join(" ");

    let folder = job.folder.to_str();
    let folder = shell_quote(folder.context("the folder's path is not text")?);
    let write_check = match job.access.writable.first() {
        Some(writable_folder) => exit_unless_writable(writable_folder),
        None => String::new(),
    };

    let line =
        format!("{write_check}{PRINT_START_MARKER}; cd {folder} && exec env -- {env_arguments}\n");
    ensure!(
        !line.contains('\0'),
        "a variable or an argument holds a NUL"
    );
    Ok(line)
}

/// Returns a quoted `NAME=value` argument for `env`.
fn assignment(name: &str, value: &str) -> String {
    let quoted_value = if name == "PATH" {
        quote_with_image_path(value)
    } else {
        shell_quote(value)
    };
    format!("{}={quoted_value}", shell_quote(name))
}

/// Quotes a value of `PATH`, and inserts the image's `$PATH` just before the system's folders. The
/// image's toolchain must be found before any that the system has.
fn quote_with_image_path(search_path: &str) -> String {
    let first_system_folder = SYSTEM_PATH[0];
    let Some((before, after)) = search_path.split_once(first_system_folder) else {
        return shell_quote(search_path);
    };

    let before = shell_quote(before);
    let after = shell_quote(after);
    format!(r#"{before}"${{PATH:+$PATH:}}"{first_system_folder}{after}"#)
}

/// Returns shell code that gives up if the container's user cannot write `folder`. That happens
/// under a rootless Docker, which maps the user to another id.
fn exit_unless_writable(folder: &Path) -> String {
    let folder = shell_quote(&folder.to_string_lossy());
    format!("[ -w {folder} ] || {{ echo 'its user cannot write our folders'; exit; }}; ")
}

/// Quotes `text` as one shell word. A newline becomes `$n`, so that the job script stays one line.
fn shell_quote(text: &str) -> String {
    let escaped = text.replace('\'', r"'\''").replace('\n', r#"'"$n"'"#);
    format!("'{escaped}'")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sandbox::process::bare_command;

    /// Returns text that is full of the characters that a shell treats specially.
    fn awkward_text(random: &mut fastrand::Rng) -> String {
        let pieces = [
            "'", "\"", "\n", "\\", "$n", "$(x)", "`", " ", "\t", "é", "*", "=", "\r", "-", "#",
        ];
        (0..12)
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect()
    }

    #[test]
    fn any_text_reaches_the_command_as_it_is() {
        for seed in 0..100 {
            let mut random = fastrand::Rng::with_seed(seed);
            let value = awkward_text(&mut random);
            let argument = awkward_text(&mut random);
            let command = ["/bin/sh", "-c", r#"printf '%s|%s' "$V" "$0""#, &argument];
            let mut job = Job::internal(command.map(String::from).into());
            job.variables.insert("V".into(), value.clone());

            let line = job_script(&job).unwrap();
            assert_eq!(line.matches('\n').count(), 1);

            let output = bare_command("/bin/sh")
                .args(["-c", &format!("n='\n'; {line}")])
                .output()
                .unwrap();
            assert_eq!(
                String::from_utf8(output.stdout).unwrap(),
                format!("\0began{value}|{argument}"),
                "seed {seed}"
            );
        }
    }
}
