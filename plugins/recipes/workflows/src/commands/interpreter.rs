//! Follows calls into the scripts that they start, within limits.

use std::cell::{Cell, RefCell};

use super::effect::{Effect, Item, only};
use super::wrappers;
use crate::call::Call;
use crate::target::Target;

/// Scripts can call each other in a circle, so these two limits end the reading.
const MAX_DEPTH: usize = 8;
const MAX_CALLS: usize = 2000;

/// Returns the meaning of a call that has no wrappers. If the call starts a script, this gives that
/// script's calls back to the interpreter.
pub type Dispatch = fn(&Interpreter, &Call) -> Vec<Item>;

/// A call that starts no script that we can read.
pub struct Leaf {
    pub call: Call,
    pub runs_tests: bool,
}

pub struct Interpreter<'a> {
    pub target: &'a Target,
    dispatch: Dispatch,
    depth: Cell<usize>,
    call_count: Cell<usize>,
    leaves: RefCell<Vec<Leaf>>,
}

impl<'a> Interpreter<'a> {
    pub fn new(target: &'a Target, dispatch: Dispatch) -> Self {
        Self {
            target,
            dispatch,
            depth: Cell::new(0),
            call_count: Cell::new(0),
            leaves: RefCell::default(),
        }
    }

    /// Returns the leaves that were met since this was last asked.
    pub fn take_leaves(&self) -> Vec<Leaf> {
        self.leaves.take()
    }

    pub fn calls(&self, calls: &[Call]) -> Vec<Item> {
        calls.iter().flat_map(|call| self.call(call)).collect()
    }

    pub fn call(&self, call: &Call) -> Vec<Item> {
        self.call_count.set(self.call_count.get() + 1);
        if self.depth.get() == MAX_DEPTH || self.call_count.get() > MAX_CALLS {
            // What we have not read may do anything, so the script around it must not run whole.
            return only(call, Effect::Needless);
        }
        self.depth.set(self.depth.get() + 1);
        let call = wrappers::unwrap(call);
        let count_before = self.call_count.get();
        let items = (self.dispatch)(self, &call);
        self.depth.set(self.depth.get() - 1);

        if self.call_count.get() == count_before {
            let is_tests = |item: &Item| matches!(item.effect, Effect::Tests(_));
            let runs_tests = items.iter().any(is_tests);
            self.leaves.borrow_mut().push(Leaf { call, runs_tests });
        }
        items
    }
}
