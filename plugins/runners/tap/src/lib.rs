//! The runner for node-tap. A hook in tap's main process selects the files and writes the report.

use patchproof_javascript::framework::TAP;

const HOOK: &str = include_str!("../../../languages/javascript/helpers/tap_hook.cjs");

patchproof_javascript::export_hooked_runner!(TAP, HOOK);
