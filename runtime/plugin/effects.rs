//! The edits and commands that a tool plugin asks for, and the channel that carries them.
//!
//! A plugin changes nothing itself. It runs on a separate thread and sends each request to the
//! thread that called it, which holds the private copy of the repository.

use std::sync::mpsc::{self, Receiver, Sender};

use anyhow::Result;

use crate::workspace::Tree;

/// A call's clock stops while the host works for it, so the number of requests needs a limit too.
const MAX_EFFECTS_PER_CALL: usize = 200;

/// The answer to a plugin that asks for an effect when nobody is serving effects.
pub const EFFECTS_UNAVAILABLE: &str = "only a tool's `call` may edit or run commands";

/// An edit or a command that a tool plugin asks the host to carry out.
pub enum Effect {
    /// Replace the one place where `old` occurs in a file.
    Replace {
        path: String,
        old: String,
        new: String,
    },
    Write {
        path: String,
        contents: String,
    },
    Delete {
        path: String,
    },
    /// Run a program with its arguments in the sandbox.
    Run {
        command: Vec<String>,
    },
}

/// The result of an [`Effect`].
pub struct EffectResult {
    /// This is the text for the plugin: a confirmation, a command's output, or why it was refused.
    pub output: Result<String, String>,
    /// This is `None` for an edit, and for a command that did not run to its end.
    pub exit_status: Option<i32>,
    /// This is the tree after the effect, which the plugin reads from then on.
    pub tree: Tree,
}

/// Creates the two ends of a channel for one call's effects.
pub fn channel() -> (EffectClient, EffectServer) {
    let (request_sender, request_receiver) = mpsc::channel();
    let (result_sender, result_receiver) = mpsc::channel();
    let client = EffectClient {
        requests: request_sender,
        results: result_receiver,
        request_count: 0,
    };
    let server = EffectServer {
        requests: request_receiver,
        results: result_sender,
    };
    (client, server)
}

/// The plugin's end of the channel.
pub struct EffectClient {
    requests: Sender<Effect>,
    results: Receiver<EffectResult>,
    request_count: usize,
}

impl EffectClient {
    /// Returns a client that has no server, so that each of its requests is refused.
    pub fn disconnected() -> Self {
        let (client, _server) = channel();
        client
    }

    /// Sends `effect` and blocks until it has been carried out. The error is meant for the plugin.
    pub fn request(&mut self, effect: Effect) -> Result<EffectResult, String> {
        self.request_count += 1;
        if self.request_count > MAX_EFFECTS_PER_CALL {
            return Err(format!(
                "one call may make {MAX_EFFECTS_PER_CALL} edits and commands"
            ));
        }

        if self.requests.send(effect).is_err() {
            return Err(EFFECTS_UNAVAILABLE.to_owned());
        }
        self.results
            .recv()
            .map_err(|_| EFFECTS_UNAVAILABLE.to_owned())
    }
}

/// The caller's end of the channel.
pub struct EffectServer {
    requests: Receiver<Effect>,
    results: Sender<EffectResult>,
}

impl EffectServer {
    /// Answers requests until the client is dropped or `carry_out` fails.
    ///
    /// It consumes the server so that a failure closes the channel. Otherwise the plugin's thread
    /// would wait for its answer for ever.
    pub fn serve(self, mut carry_out: impl FnMut(Effect) -> Result<EffectResult>) -> Result<()> {
        for effect in self.requests {
            let result = carry_out(effect)?;
            // If the client is gone, the loop is about to end anyway.
            let _ = self.results.send(result);
        }
        Ok(())
    }
}
