//! The commands that mean the same for a project in any language.

use patchproof_sdk::repo;

use super::effect::{Effect, Reason};
use crate::call::{Call, exists};
use crate::names::{is_listed, mentions};

/// Unless their output goes to a file, these only show something or tune the shell.
const PRINTING_PROGRAMS: &str = "\
    set shopt trap return local declare readonly shift read wait sleep ulimit umask alias \
    deactivate echo printf cat ls tree du df free nproc lscpu uname whoami id hostname date \
    pwd printenv locale head tail wc sort uniq cut tr awk jq file stat ldd sha256sum md5sum \
    kill pkill ps break continue ccache sccache lsb_release";
/// These may change files, or end the script with a failure.
const INCIDENTAL_PROGRAMS: &str = "cp mv ln mkdir touch rm rmdir chmod sed tee find exit";
const OBSTACLES: &[(&str, Reason)] = &[
    (
        "sudo apt apt-get add-apt-repository dpkg apk yum dnf pacman zypper snap systemctl service sysctl",
        Reason::Root,
    ),
    (
        "docker docker-compose podman kind kubectl helm minikube",
        Reason::Docker,
    ),
    (
        "curl wget gh ssh scp aws gsutil gcloud svn",
        Reason::Download,
    ),
    (
        "psql createdb pg_isready mysql mysqladmin redis-cli redis-server mongo mongod mongosh",
        Reason::Service,
    ),
    (
        "conda mamba micromamba pixi brew nix nix-shell vcpkg conan pecl",
        Reason::OtherInstaller,
    ),
];
/// The runners have folders of their own for builds and reports.
const OUTPUT_FOLDERS: &str = "\
    build bin dist out artifacts cache coverage junit report reports result results logs";

/// Returns `None` if the call's meaning depends on the project.
pub fn effects(call: &Call) -> Option<Vec<Effect>> {
    let program = call.program();
    let arguments = call.arguments();
    let is_question = matches!(
        arguments[..],
        ["--version" | "-version" | "version" | "-V" | "--help"]
    );
    if is_question {
        return Some(Vec::new());
    }
    if let Some((_, reason)) = OBSTACLES
        .iter()
        .find(|(names, _)| is_listed(names, program))
    {
        let is_diagnostic = arguments
            .first()
            .is_some_and(|word| is_listed("list info ps logs", word));
        let is_upload = mentions(
            &call.words.join(" "),
            "codecov coveralls codeclimate codacy",
        );
        // The install that follows an update gets the omission.
        let is_update = *reason == Reason::Root && call.has("update");
        let effect = if is_diagnostic || is_upload || is_update {
            Effect::Needless
        } else {
            Effect::Omitted(*reason)
        };
        return Some(vec![effect]);
    }

    if program == "git" {
        return Some(git(&call.operands()));
    }
    let is_incidental = is_listed(INCIDENTAL_PROGRAMS, program);
    if !is_incidental && !is_listed(PRINTING_PROGRAMS, program) {
        return None;
    }

    let output = call.output.as_ref().map(|(_, file)| file.as_str());
    let copy = call
        .operands()
        .pop()
        .filter(|_| is_listed("cp mv ln", program));
    let is_out_of_reach = |file: &str| {
        file.contains("GITHUB_") || (file.starts_with(['/', '~']) && !file.starts_with("/tmp"))
    };
    Some(if output.or(copy).is_some_and(is_out_of_reach) {
        vec![Effect::Needless]
    } else if makes_file(call, output) {
        vec![Effect::MakesFile]
    } else if is_incidental || output.is_some() {
        vec![Effect::Incidental]
    } else {
        Vec::new()
    })
}

/// Tells whether the call plainly makes a file that git does not track and that tests may need.
fn makes_file(call: &Call, output: Option<&str>) -> bool {
    let is_tracked = |word: &str| call.resolve(word).map(|file| exists(&file));
    let is_new = |word: &str| is_tracked(word) == Some(false) && !mentions(word, OUTPUT_FOLDERS);
    match (call.program(), call.operands().as_slice()) {
        ("mkdir" | "touch", files) => files.iter().all(|file| is_new(file)),
        ("cp", [source, copy]) => is_tracked(source) == Some(true) && is_new(copy),
        _ => output.is_some_and(is_new),
    }
}

fn git(operands: &[&str]) -> Vec<Effect> {
    match operands.first().copied().unwrap_or_default() {
        "clone" | "lfs" => vec![Effect::Omitted(Reason::Download)],
        "submodule" if !repo::has("", ".gitmodules") => Vec::new(),
        "submodule" | "fetch" | "pull" | "push" | "checkout" | "config" => vec![Effect::Needless],
        _ => Vec::new(),
    }
}
