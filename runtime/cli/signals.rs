//! Makes Ctrl-C and `SIGTERM` end a command, whatever it is doing.

use std::thread;
use std::time::Duration;

use anyhow::Result;
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};

use super::outcome::{self, ERROR_EXIT_STATUS};
use super::terminal::{OutputOptions, Terminal};
use crate::network::Interrupt;

/// The exit status that shells give a program which Ctrl-C has ended.
const INTERRUPTED_EXIT_STATUS: i32 = 130;
/// Work that waits for something stops well within this time. Work that computes may not notice.
pub const TIME_TO_STOP: Duration = Duration::from_secs(2);

/// Makes the first signal raise `interrupt`, and the second end the process.
///
/// With `report_options`, the process also ends if the work does not stop in time, and then reports
/// that in this form. A service has none, because it waits for its runs to stop.
pub fn listen(
    runtime: &Runtime,
    interrupt: &Interrupt,
    report_options: Option<OutputOptions>,
) -> Result<()> {
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let mut signals = runtime.block_on(async { signal(kind) })?;
        let interrupt = interrupt.clone();
        runtime.spawn(async move {
            signals.recv().await;
            interrupt.raise();
            if let Some(options) = report_options {
                thread::spawn(move || exit_after_time_to_stop(options));
            }
            // The patch is on disk already, so exiting at once does not lose it.
            if signals.recv().await.is_some() {
                std::process::exit(INTERRUPTED_EXIT_STATUS);
            }
        });
    }
    Ok(())
}

/// The supervisors end their commands when this process is gone, and a run can be resumed from its
/// last checkpoint.
fn exit_after_time_to_stop(options: OutputOptions) {
    thread::sleep(TIME_TO_STOP);
    let outcome = outcome::of_error(&Interrupt::error());
    outcome::report(&outcome, &Terminal::new(options));
    std::process::exit(ERROR_EXIT_STATUS.into());
}
