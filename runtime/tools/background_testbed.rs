//! Runs the base's tests on another thread while the model reads and plans.

use std::cell::RefCell;
use std::thread::JoinHandle;

use anyhow::{Context, Result, anyhow};

use crate::network::Interrupt;
use crate::testbed::{self, Testbed, TestbedProgress};

const CRASH_MESSAGE: &str = "taking the baseline crashed";

/// A testbed that may still be busy taking the baseline, which is the base's test results.
///
/// Those tests run in the private copy, so whatever changes the copy or runs a command in it has to
/// wait for them. Dropping this value while they run interrupts them.
pub struct BackgroundTestbed {
    baseline_thread: Option<BaselineThread>,
    /// This is `None` while the thread has the testbed, and for good if the thread panicked.
    testbed: Option<Testbed>,
}

struct BaselineThread {
    handle: JoinHandle<BaselineOutcome>,
    interrupt: Interrupt,
}

/// What the thread hands back when it ends.
struct BaselineOutcome {
    testbed: Testbed,
    events: Vec<TestbedProgress>,
    result: Result<()>,
}

impl BackgroundTestbed {
    /// Starts to take the baselines if `take_baselines` is set. Otherwise the testbed is free at
    /// once.
    pub fn new(testbed: Testbed, take_baselines: bool) -> Self {
        if !take_baselines {
            return Self {
                baseline_thread: None,
                testbed: Some(testbed),
            };
        }

        let interrupt = testbed.sandbox.interrupt.clone();
        let handle = std::thread::spawn(move || run_baselines(testbed));
        Self {
            baseline_thread: Some(BaselineThread { handle, interrupt }),
            testbed: None,
        }
    }

    /// Waits until the baselines are taken, and returns the testbed.
    ///
    /// The first call passes the thread's events on to `progress`, and returns its error, if any.
    pub fn wait(&mut self, progress: &dyn Fn(TestbedProgress)) -> Result<&mut Testbed> {
        if let Some(thread) = self.baseline_thread.take() {
            let outcome = thread.handle.join().map_err(|_| anyhow!(CRASH_MESSAGE))?;
            outcome.events.into_iter().for_each(progress);
            self.testbed = Some(outcome.testbed);
            outcome.result?;
        }
        self.testbed.as_mut().context(CRASH_MESSAGE)
    }
}

impl Drop for BackgroundTestbed {
    fn drop(&mut self) {
        if let Some(thread) = self.baseline_thread.take() {
            thread.interrupt.raise();
            let _ = thread.handle.join();
        }
    }
}

fn run_baselines(mut testbed: Testbed) -> BaselineOutcome {
    // The run's progress callback cannot be called from this thread, so events are saved for later.
    let events = RefCell::new(Vec::new());
    let result = testbed::take_baselines(&mut testbed, &|event| events.borrow_mut().push(event))
        .and_then(|()| testbed::check_baselines(&testbed));

    BaselineOutcome {
        testbed,
        events: events.into_inner(),
        result,
    }
}
