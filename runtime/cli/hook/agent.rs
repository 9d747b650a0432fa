//! How each coding agent spells its stop event, the answer to it, and the hook in its settings.

use std::path::PathBuf;

use clap::ValueEnum;
use serde::Deserialize;
use serde_json::{Value, json};

/// An agent ends a hook after this time, and then stops. Its default is too short for a first set-up.
const TIMEOUT_SECONDS: u32 = 1800;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Agent {
    #[value(alias = "claude-code")]
    Claude,
    Codex,
    Cursor,
}

/// The fields that are read from any agent's event. Cursor sends its own to Claude Code's hooks too.
#[derive(Deserialize)]
pub(super) struct StopEvent {
    cwd: Option<PathBuf>,
    stop_hook_active: Option<bool>,
    workspace_roots: Option<Vec<PathBuf>>,
    loop_count: Option<u64>,
    status: Option<String>,
}

impl StopEvent {
    /// Returns the folders that the agent works in.
    pub fn folders(&self) -> Vec<PathBuf> {
        match &self.cwd {
            Some(folder) => vec![folder.clone()],
            None => self.workspace_roots.clone().unwrap_or_default(),
        }
    }

    /// Returns whether a hook has sent the agent back since the user's last message, if it says.
    pub fn follows_send_back(&self) -> Option<bool> {
        let has_looped = self.loop_count.map(|count| count > 0);
        self.stop_hook_active.max(has_looped)
    }

    /// An agent that the user or an error has stopped must stay stopped.
    pub fn is_aborted(&self) -> bool {
        matches!(self.status.as_deref(), Some("aborted" | "error"))
    }
}

impl Agent {
    pub fn send_back(self, reason: &str) -> Value {
        match self {
            Self::Claude | Self::Codex => json!({"decision": "block", "reason": reason}),
            Self::Cursor => json!({"followup_message": reason}),
        }
    }

    /// Returns the answer that lets the agent stop, and shows its user `notice` if it can.
    pub fn allow_stop(self, notice: Option<&str>) -> Value {
        match (self, notice) {
            (Self::Claude | Self::Codex, Some(notice)) => json!({"systemMessage": notice}),
            _ => json!({}),
        }
    }

    /// Returns the path of the settings, from the repository's root.
    pub fn settings_file(self) -> &'static str {
        match self {
            Self::Claude => ".claude/settings.json",
            Self::Codex => ".codex/hooks.json",
            Self::Cursor => ".cursor/hooks.json",
        }
    }

    /// Returns the key, within `hooks`, of the list of stop hooks.
    pub fn event_key(self) -> &'static str {
        match self {
            Self::Claude | Self::Codex => "Stop",
            Self::Cursor => "stop",
        }
    }

    /// Returns our item for that list. It names no path, as the settings are shared through git.
    pub fn hook_entry(self, flags: &[&str]) -> Value {
        let start = match self {
            Self::Claude => "patchproof hook stop",
            Self::Codex => "patchproof hook stop --agent codex",
            Self::Cursor => "patchproof hook stop --agent cursor",
        };
        let command = [&[start], flags].concat().join(" ");
        if self == Self::Cursor {
            return json!({"command": command, "timeout": TIMEOUT_SECONDS});
        }
        // A teammate's older Patchproof exits with 2 here, which would send the agent back for ever.
        let command = format!("{command} || exit 1");
        json!({"hooks": [{"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}]})
    }
}
