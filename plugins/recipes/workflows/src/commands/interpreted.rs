//! The commands of projects in Ruby and PHP.

use patchproof_sdk::repo;
use serde_json::Value;

use super::effect::{Effect, Item, Reason, TestRun, items, only};
use super::interpreter::Interpreter;
use super::scripts::{calls_in, run_file, summarise, unreadable};
use super::wrappers::skip_options;
use crate::call::Call;
use crate::names::{is_checking_tool, is_for_checks, is_for_tests, is_listed, mentions};
use crate::target::Target;

pub fn ruby(target: &Target, call: &Call) -> Option<Vec<Item>> {
    let operands = call.operands();
    let effect = match (call.program(), operands.as_slice()) {
        ("rspec", _) => Effect::Tests(TestRun::of("rspec", &call.arguments())),
        ("rake" | "rails", []) => rake_task(target, call, "default"),
        ("rake" | "rails", tasks) => {
            let tasks = tasks.iter().filter(|task| !task.contains(['=', '/']));
            return Some(items(
                call,
                tasks.map(|task| rake_task(target, call, task)).collect(),
            ));
        }
        // With a Gemfile, the tests see only the gems that it names.
        ("gem", ["install", gems @ ..]) if !repo::has(&target.root, "Gemfile") => {
            let is_wanted =
                |gem: &&str| !is_checking_tool(gem) && *gem != "bundler" && !gem.contains(".gem");
            match gems.iter().all(is_wanted) && !call.has("--source") {
                true => Effect::Install(call.line()),
                false => Effect::Needless,
            }
        }
        ("gem" | "bundle", _) => Effect::Needless,
        ("ruby", [file, ..]) if !call.has("-e") => return Some(run_file(call, file)),
        ("ruby", _) => return Some(Vec::new()),
        _ => return None,
    };
    Some(only(call, effect))
}

fn rake_task(target: &Target, call: &Call, task: &str) -> Effect {
    let uses_bundler = repo::has(&target.root, "Gemfile");
    let start: &[&str] = if uses_bundler {
        &["bundle", "exec", "rake"]
    } else {
        &["rake"]
    };
    if is_listed("default test spec ci", task) {
        let runner = if target.runner == "rspec" {
            "rspec"
        } else {
            "minitest"
        };
        Effect::Tests(TestRun::of(runner, &[""; 0]))
    } else if is_for_checks(task) || is_listed("build install", task) {
        Effect::Needless
    } else if is_for_tests(task) && !mentions(task, "db") {
        Effect::Tests(TestRun::default())
    } else {
        Effect::Script(call.with_words(&[start, &[task]].concat()).line())
    }
}

pub fn php(interpreter: &Interpreter, call: &Call) -> Option<Vec<Item>> {
    let arguments = call.arguments();
    let effect = match (call.program(), skip_options(&arguments, "-d -r")) {
        ("phpunit" | "simple-phpunit" | "paratest" | "paraunit" | "pest", _) => {
            Effect::Tests(TestRun::of("phpunit", &arguments))
        }
        ("php", ["artisan", "test", words @ ..]) => Effect::Tests(TestRun::of("phpunit", words)),
        ("php", command @ [file, ..]) if file.contains("vendor/") || file.ends_with("phpunit") => {
            return Some(interpreter.call(&call.with_words(command)));
        }
        ("php", [file, ..]) => return Some(run_file(call, file)),
        ("php", []) => return Some(Vec::new()),
        ("composer", ["require" | "remove", ..]) => Effect::Omitted(Reason::ChangesManifest),
        ("composer", ["run" | "run-script", name, ..] | [name, ..]) => {
            return Some(composer_script(interpreter, call, name));
        }
        ("composer", []) => Effect::Needless,
        (program, _) if call.words[0].contains("vendor/bin/") => {
            return Some(unreadable(call, program));
        }
        _ => return None,
    };
    Some(only(call, effect))
}

fn composer_script(interpreter: &Interpreter, call: &Call, name: &str) -> Vec<Item> {
    let text = call.read("composer.json").unwrap_or_default();
    let manifest: Value = serde_json::from_str(&text).unwrap_or_default();
    let lines = match &manifest["scripts"][name] {
        Value::Null => return only(call, Effect::Needless),
        Value::Array(lines) => lines.as_slice(),
        line => std::slice::from_ref(line),
    };

    let mut script = String::new();
    for line in lines.iter().filter_map(Value::as_str) {
        script += &match line.strip_prefix('@') {
            Some(line) if line.starts_with("php ") || line.starts_with("composer ") => {
                format!("{line}\n")
            }
            Some(line) if line.starts_with("putenv ") => {
                line.replacen("putenv", "export", 1) + "\n"
            }
            Some(other_script) => format!("composer {other_script}\n"),
            None => format!("{line}\n"),
        };
    }
    summarise(call, name, interpreter.calls(&calls_in(&script, call)))
}
