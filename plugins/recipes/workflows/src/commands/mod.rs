//! Works out what each command and action of a job means for one project.

mod actions;
mod compiled;
mod effect;
mod interpreted;
mod javascript;
mod make;
mod npm_manifest;
mod pip;
mod python;
mod python_manifest;
mod scripts;
mod system;
mod tox;
mod wrappers;

use std::cell::Cell;

pub use actions::version_request;
pub use effect::{Effect, Item, Reason, TestRun};
pub use javascript::usual_tests;
pub use python_manifest::{is_package, pytest_settings};

use crate::call::Call;
use crate::github::Event;
use crate::names::{is_checking_tool, is_for_tests, is_listed};
use crate::target::Target;

/// Scripts can call each other in a circle, so these two limits end the reading.
const MAX_DEPTH: usize = 8;
const MAX_CALLS: usize = 2000;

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
    let interpreter = Interpreter::new(target);
    let interpret_event = |event| match event {
        Event::Call(call) => interpreter.call(&call),
        Event::Action(action) => actions::interpret(&interpreter, action),
    };
    events.into_iter().flat_map(interpret_event).collect()
}

struct Interpreter<'a> {
    target: &'a Target,
    depth: Cell<usize>,
    call_count: Cell<usize>,
}

impl<'a> Interpreter<'a> {
    fn new(target: &'a Target) -> Self {
        Self {
            target,
            depth: Cell::new(0),
            call_count: Cell::new(0),
        }
    }

    fn calls(&self, calls: &[Call]) -> Vec<Item> {
        calls.iter().flat_map(|call| self.call(call)).collect()
    }

    fn call(&self, call: &Call) -> Vec<Item> {
        self.call_count.set(self.call_count.get() + 1);
        if self.depth.get() == MAX_DEPTH || self.call_count.get() > MAX_CALLS {
            // What we have not read may do anything, so the script around it must not run whole.
            return only(call, Effect::Needless);
        }
        self.depth.set(self.depth.get() + 1);
        let items = self.unwrapped_call(&wrappers::unwrap(call));
        self.depth.set(self.depth.get() - 1);
        items
    }

    fn unwrapped_call(&self, call: &Call) -> Vec<Item> {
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
        if toolchain.is_some_and(|(name, _)| Some(*name) != self.target.toolchain) {
            return self.call_of_other_toolchain(call);
        }
        let known_items = match self.target.toolchain {
            Some("python") => python::interpret(self, call),
            Some("node") => javascript::interpret(self, call),
            Some("ruby") => interpreted::ruby(self.target, call),
            Some("php") => interpreted::php(self, call),
            Some("go") => compiled::go(call),
            Some("rust") => compiled::cargo(call),
            Some("java") => compiled::java(call),
            _ => compiled::c(self.target, call),
        };
        known_items.unwrap_or_else(|| scripts::interpret(self, call))
    }

    fn call_of_other_toolchain(&self, call: &Call) -> Vec<Item> {
        let operands = call.operands();
        let runs_tests = is_listed("pytest tox nox rspec phpunit", call.program())
            || operands.iter().take(2).any(|word| is_for_tests(word));
        let runs_file = operands
            .first()
            .is_some_and(|file| call.read(file).is_some());

        if runs_tests && self.target.runner == "command" {
            only(call, Effect::Tests(TestRun::default()))
        } else if runs_file && call.program() == "python" && self.target.toolchain.is_none() {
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
}

fn items(call: &Call, effects: Vec<Effect>) -> Vec<Item> {
    let to_item = |effect| Item {
        effect,
        call: call.clone(),
    };
    effects.into_iter().map(to_item).collect()
}

fn only(call: &Call, effect: Effect) -> Vec<Item> {
    items(call, vec![effect])
}
