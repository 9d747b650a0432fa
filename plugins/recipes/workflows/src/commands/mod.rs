//! Works out what each command and action of a job means for one project.

mod actions;
mod compiled;
mod effect;
mod interpreted;
mod interpreter;
mod java;
mod javascript;
mod make;
mod pip;
mod python;
mod python_manifest;
mod scripts;
mod system;
mod tox;
mod wrappers;

pub use actions::version_request;
pub use effect::{Effect, Item, Reason, TestRun};
pub use python_manifest::{is_package, pytest_settings};
pub use scripts::calls_in;

use crate::call::Call;
use crate::github::Event;
use crate::names::{is_checking_tool, is_for_tests, is_listed};
use crate::target::Target;
use effect::{items, only};
use interpreter::{Interpreter, Leaf};

const PROGRAMS_BY_TOOLCHAIN: &[(&str, &str)] = &[
    (
        "python",
        "python pip uv uvx pipx poetry pdm pipenv hatch flit rye tox nox pytest py.test nosetests \
         nose2 django-admin maturin virtualenv",
    ),
    ("node", "node npm npx yarn pnpm pnpx corepack bun deno"),
    ("go", "go gotestsum richgo ginkgo"),
    ("rust", "cargo cross rustup rustc"),
    ("java", "mvn mvnw gradle gradlew java"),
    ("ruby", "ruby gem bundle rake rails rspec"),
    (
        "php",
        "php composer phpunit simple-phpunit paratest paraunit pest",
    ),
];

/// Returns the meaning of a job's events, in their order.
pub fn interpret(target: &Target, events: Vec<Event>) -> Vec<Item> {
    let interpreter = Interpreter::new(target, dispatch);
    let items_of = |event| interpret_event(&interpreter, event);
    events.into_iter().flat_map(items_of).collect()
}

/// One event of a job, and the programs that it starts in the end.
pub struct Trace {
    /// This is `None` for an action.
    pub call: Option<Call>,
    pub leaves: Vec<Leaf>,
    /// The event gives this many of the items that [`interpret`] returns.
    pub item_count: usize,
}

/// Follows each of a job's events through its scripts.
pub fn trace(target: &Target, events: Vec<Event>) -> Vec<Trace> {
    let interpreter = Interpreter::new(target, dispatch);
    let trace_event = |event| {
        let call = match &event {
            Event::Call(call) => Some(call.clone()),
            Event::Action(_) => None,
        };
        let item_count = interpret_event(&interpreter, event).len();
        Trace {
            call,
            leaves: interpreter.take_leaves(),
            item_count,
        }
    };
    events.into_iter().map(trace_event).collect()
}

fn interpret_event(interpreter: &Interpreter, event: Event) -> Vec<Item> {
    match event {
        Event::Call(call) => interpreter.call(&call),
        Event::Action(action) => actions::interpret(interpreter, action),
    }
}

/// Returns the test runs that a JavaScript project's runner makes or reports by itself.
pub fn usual_tests(target: &Target) -> Vec<TestRun> {
    javascript::usual_tests(target, dispatch)
}

/// Hands a call to the file that knows its program.
fn dispatch(interpreter: &Interpreter, call: &Call) -> Vec<Item> {
    let target = interpreter.target;
    let program = call.program();
    if program.is_empty() {
        return Vec::new();
    }
    if let Some(effects) = system::effects(call) {
        return items(call, effects);
    }
    if is_checking_tool(program) {
        return only(call, Effect::Check);
    }

    let mut toolchains = PROGRAMS_BY_TOOLCHAIN.iter();
    let toolchain = toolchains.find(|(_, programs)| is_listed(programs, program));
    if toolchain.is_some_and(|(name, _)| Some(*name) != target.toolchain) {
        return call_of_other_toolchain(target, call);
    }
    let known_items = match target.toolchain {
        Some("python") => python::interpret(interpreter, call),
        Some("node") => javascript::interpret(interpreter, call),
        Some("ruby") => interpreted::ruby(target, call),
        Some("php") => interpreted::php(interpreter, call),
        Some("go") => compiled::go(call),
        Some("rust") => compiled::cargo(target, call),
        Some("java") => java::interpret(target, call),
        _ => compiled::c(target, call),
    };
    known_items.unwrap_or_else(|| match program {
        "make" | "gmake" => make::interpret(interpreter, call),
        _ => scripts::interpret(interpreter, call),
    })
}

fn call_of_other_toolchain(target: &Target, call: &Call) -> Vec<Item> {
    let operands = call.operands();
    let runs_tests = is_listed("pytest tox nox rspec phpunit", call.program())
        || operands.iter().take(2).any(|word| is_for_tests(word));
    let runs_file = operands
        .first()
        .is_some_and(|file| call.read(file).is_some());

    if runs_tests && target.runner == "command" {
        only(call, Effect::Tests(TestRun::default()))
    } else if runs_file && call.program() == "python" && target.toolchain.is_none() {
        // Builds in C use the system's Python as freely as its shell.
        let mut call = call.clone();
        call.words[0] = "python3".into();
        scripts::run_file(&call, call.operands()[0])
    } else if operands.is_empty() && !runs_tests {
        Vec::new()
    } else if operands.iter().all(|word| !is_checking_tool(word)) {
        only(call, Effect::Omitted(Reason::OtherToolchain))
    } else {
        only(call, Effect::Needless)
    }
}
