//! Takes the baseline while the model reads and thinks. Whatever needs the copy waits for it.

use std::cell::RefCell;
use std::thread::JoinHandle;

use anyhow::{Context, Result, anyhow};

use crate::network::Interrupt;
use crate::testbed::{Progress, Testbed};

type Baselining = JoinHandle<(Testbed, Vec<Progress>, Result<()>)>;

pub struct SharedBench {
    busy: Option<(Baselining, Interrupt)>,
    ready: Option<Testbed>,
}

impl SharedBench {
    pub fn new(mut bench: Testbed, take_baselines: bool) -> Self {
        if !take_baselines {
            return Self {
                busy: None,
                ready: Some(bench),
            };
        }
        let interrupt = bench.sandbox.interrupt.clone();
        let thread = std::thread::spawn(move || {
            let events = RefCell::new(Vec::new());
            let result = bench.take_baselines(&|progress| events.borrow_mut().push(progress));
            let result = result.and_then(|()| bench.check_baselines());
            (bench, events.into_inner(), result)
        });
        Self {
            busy: Some((thread, interrupt)),
            ready: None,
        }
    }

    /// `progress` hears now what happened in the meantime.
    pub fn get(&mut self, progress: &dyn Fn(Progress)) -> Result<&mut Testbed> {
        if let Some((thread, _)) = self.busy.take() {
            let (bench, events, result) = thread
                .join()
                .map_err(|_| anyhow!("taking the baseline crashed"))?;
            events.into_iter().for_each(progress);
            self.ready = Some(bench);
            result?;
        }
        self.ready.as_mut().context("taking the baseline crashed")
    }
}

impl Drop for SharedBench {
    fn drop(&mut self) {
        if let Some((thread, interrupt)) = self.busy.take() {
            interrupt.raise();
            let _ = thread.join();
        }
    }
}
