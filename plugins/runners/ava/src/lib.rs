//! The runner for AVA. A hook in AVA's main process selects the files and writes the report.

use patchproof_javascript::framework::AVA;

const HOOK: &str = include_str!("../../../languages/javascript/helpers/ava_hook.cjs");

patchproof_javascript::export_hooked_runner!(AVA, HOOK);
