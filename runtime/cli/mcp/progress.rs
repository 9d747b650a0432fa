//! Turns a command's events into MCP's progress notifications.

use std::cell::RefCell;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};

use crate::cli::labels::{stage_label, testbed_label};
use crate::run::{Event, Observer};
use crate::secret::Redactor;

/// A client may give up on a call that is silent for long, and a suite can run for minutes.
const REPEAT_INTERVAL: Duration = Duration::from_secs(10);

/// Sends a line for each step of the work, and collects the warnings for the tool's answer.
pub(super) struct CallObserver {
    pub lines: UnboundedSender<String>,
    pub redactor: Redactor,
    pub warnings: RefCell<Vec<String>>,
}

impl Observer for CallObserver {
    fn on_event(&self, event: &Event) {
        let line = match event {
            Event::StageStarted { stage, .. } => stage_label(*stage),
            Event::Testing { progress } => testbed_label(progress),
            Event::Note { text } => text.clone(),
            Event::Warning { text } => {
                self.warnings.borrow_mut().push(text.clone());
                return;
            }
            _ => return,
        };
        // Nobody listens once the call has been cancelled.
        let _ = self.lines.send(self.redactor.redact(&line));
    }

    fn confirm(&self, _title: &str, _diff: &str) -> bool {
        false
    }
}

/// Notifies the client of each line, if it has asked for that, until the work has ended.
pub(super) async fn forward(
    mut lines: UnboundedReceiver<String>,
    context: &RequestContext<RoleServer>,
) {
    let token = context.meta.get_progress_token();
    for count in 1u32.. {
        let message = match tokio::time::timeout(REPEAT_INTERVAL, lines.recv()).await {
            Ok(Some(line)) => line,
            Ok(None) => return,
            Err(_) => "still at work".into(),
        };
        if let Some(token) = &token {
            let progress = ProgressNotificationParam::new(token.clone(), count.into());
            let _ = context
                .peer
                .notify_progress(progress.with_message(message))
                .await;
        }
    }
}
