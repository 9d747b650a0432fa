//! The runner for tape. A hook in the tests' process selects the tests and writes the report.

use patchproof_javascript::framework::TAPE;

const HOOK: &str = include_str!("../../../languages/javascript/helpers/tape_hook.cjs");

patchproof_javascript::export_hooked_runner!(TAPE, HOOK);
