//! The commands of projects in Go, Rust and C.

use patchproof_sdk::path;

use super::effect::{Effect, Item, Reason, TestRun, only};
use super::scripts::{run_file, unreadable};
use super::wrappers::skip_options;
use crate::call::Call;
use crate::names::{is_checking_tool, is_listed, mentions};
use crate::target::Target;

const GO_REPORTING_TOOLS: &str = "gotestsum richgo tparse gotestfmt ginkgo cover";

pub fn go(call: &Call) -> Option<Vec<Item>> {
    let mut call = call.clone();
    if let ["-C", folder, ..] = call.arguments()[..] {
        call.folder = call.resolve(folder);
        call.words.drain(1..3);
    }
    let arguments = call.arguments();
    let after_separator = || {
        arguments
            .splitn(2, |word| *word == "--")
            .nth(1)
            .unwrap_or_default()
    };
    let is_tool = |word: &&str| {
        let mut names = word.split(['/', '@']);
        names.any(|name| is_checking_tool(name) || is_listed(GO_REPORTING_TOOLS, name))
    };
    let is_benchmark = arguments
        .iter()
        .any(|word| word.starts_with("-bench") || word.starts_with("-fuzz"));

    let effect = match (call.program(), arguments.as_slice()) {
        ("go", ["test", ..]) if is_benchmark || call.has("-c") => Effect::Needless,
        ("go" | "richgo", ["test", words @ ..]) => Effect::Tests(TestRun::of("go-test", words)),
        ("gotestsum" | "ginkgo", _) => Effect::Tests(TestRun::of("go-test", after_separator())),
        ("go", ["run" | "tool", tool, ..]) if tool.contains("gotestsum") => {
            Effect::Tests(TestRun::of("go-test", after_separator()))
        }
        ("go", ["generate", ..]) => Effect::Script(call.line()),
        ("go", ["install" | "run" | "tool", words @ ..]) if words.iter().any(is_tool) => {
            Effect::Needless
        }
        ("go", ["install", .., package]) if package.contains('@') => {
            Effect::InstallsTool(go_program(package))
        }
        ("go", ["run", file, ..]) if file.ends_with(".go") && mentions(file, "gen generate") => {
            return Some(run_file(&call, file));
        }
        ("go", ["run", package, ..])
            if package.starts_with('.') && mentions(package, "gen generate") =>
        {
            Effect::Script(call.line())
        }
        ("go", ["run" | "tool", ..]) => Effect::Omitted(Reason::UnknownProgram),
        ("go", ["env" | "list", ..]) => return Some(Vec::new()),
        ("go", _) => Effect::Needless,
        _ => return None,
    };
    Some(only(&call, effect))
}

/// Go names a program after the last part of its path that is not a major version.
fn go_program(package: &str) -> String {
    let is_version = |part: &&str| {
        part.strip_prefix('v')
            .is_some_and(|rest| rest.parse::<u32>().is_ok())
    };
    let mut parts = package.split('@').next().unwrap_or_default().rsplit('/');
    parts
        .find(|part| !is_version(part))
        .unwrap_or_default()
        .to_owned()
}

pub fn cargo(target: &Target, call: &Call) -> Option<Vec<Item>> {
    if !is_listed("cargo cross rustup rustc", call.program()) {
        return None;
    }
    let mut call = call.clone();
    if let Some(manifest) = call.values_of(&["--manifest-path"]).pop() {
        call.folder = call
            .resolve(manifest)
            .map(|file| path::split(&file).0.to_owned());
    }
    let arguments = call.arguments();
    let command = skip_options(&arguments, "--color --config -Z");
    let names_toolchain = arguments.first().is_some_and(|word| word.starts_with('+'));
    let command = &command[usize::from(names_toolchain)..];
    let only_builds = call.has("--no-run") || call.has("--benches");

    let effect = match (call.program(), command) {
        ("rustup", ["default" | "update" | "install", version, ..])
        | ("rustup", ["toolchain", "install", version, ..] | ["override", "set", version, ..])
            if !version.starts_with('-') =>
        {
            Effect::Version("rust", version.to_string())
        }
        ("rustup" | "rustc", _) => Effect::Needless,
        (_, ["llvm-cov", "report" | "clean" | "show-env", ..]) => Effect::Needless,
        _ if only_builds => Effect::Needless,
        (
            _,
            ["test" | "t" | "llvm-cov" | "tarpaulin", words @ ..] | ["nextest", "run", words @ ..],
        ) => {
            let is_native = call
                .values_of(&["--target"])
                .iter()
                .all(|name| name.starts_with("x86_64-unknown-linux"));
            let is_stable = !arguments[0].starts_with("+nightly");
            let is_ordinary = is_native && is_stable && call.program() == "cargo";
            Effect::Tests(TestRun {
                obstacle: cargo_obstacle(target, &call, is_ordinary),
                ..TestRun::of("cargo-test", words)
            })
        }
        (_, ["hack" | "insta", ..]) if call.has("test") => Effect::Tests(TestRun {
            obstacle: cargo_obstacle(target, &call, true),
            ..TestRun::of("cargo-test", &[""; 0])
        }),
        (_, ["xtask" | "make", task @ ..]) => return Some(unreadable(&call, &task.join(" "))),
        _ => Effect::Needless,
    };
    Some(only(&call, effect))
}

fn cargo_obstacle(target: &Target, call: &Call, has_usual_toolchain: bool) -> Option<Reason> {
    let is_left_out = |folder: &str| target.cargo_workspace().leaves_out(folder);
    if call.folder.as_deref().is_some_and(is_left_out) {
        return Some(Reason::SeparateBuild);
    }
    (!has_usual_toolchain).then_some(Reason::OtherToolchain)
}

pub fn c(target: &Target, call: &Call) -> Option<Vec<Item>> {
    let names_tests = call
        .arguments()
        .iter()
        .any(|word| is_listed("test check", word));
    let effect = match call.program() {
        "ctest" => Effect::Tests(TestRun::of("ctest", &[""; 0])),
        "cmake"
            if !["--build", "--install", "-E", "-P"]
                .iter()
                .any(|mode| call.has(mode)) =>
        {
            Effect::Configure(call.words[1..].to_vec())
        }
        "cmake" | "make" | "ninja" if target.runner == "ctest" => match names_tests {
            true => Effect::Tests(TestRun::of("ctest", &[""; 0])),
            false => Effect::Needless,
        },
        "autoreconf" | "configure" if target.runner != "ctest" => Effect::Script(call.line()),
        _ => return None,
    };
    Some(only(call, effect))
}
