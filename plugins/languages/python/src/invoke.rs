//! Describes how to run a project's tests through one of the driver scripts in `helpers/`.

use patchproof_sdk::runner::{Invocation, Places, Project, Selection, Settings};
use patchproof_sdk::script::{helper, quote, quote_all, reporting};
use patchproof_sdk::{events, path};

use crate::trees::BYTECODE_FOLDER;

const BYTECODE_MODULE: &str = include_str!("../helpers/patchproof_bytecode.py");
const REPORT_MODULE: &str = include_str!("../helpers/patchproof_report.py");
const UNITTEST_MODULE: &str = include_str!("../helpers/patchproof_unittest.py");

/// Returns an invocation of `driver`, which is the source code of a Python script that reads
/// `selection.json`, runs those tests and writes `report.jsonl`.
pub fn invoke(
    project: &Project,
    settings: &Settings,
    places: &Places,
    selection: &Selection,
    driver: &str,
) -> Invocation {
    let selection_json = events::selection_json(&project.root, selection);
    let bytecode_folder = path::join(&places.build, BYTECODE_FOLDER);
    let helpers = vec![
        helper("bytecode_folder.txt", &bytecode_folder),
        helper("patchproof_bytecode.py", BYTECODE_MODULE),
        helper("patchproof_driver.py", driver),
        helper("patchproof_report.py", REPORT_MODULE),
        helper("patchproof_unittest.py", UNITTEST_MODULE),
        helper("selection.json", &selection_json),
    ];

    let exchange = quote(&places.exchange);
    let arguments = quote_all(&settings.arguments);
    let line = format!("exec python {exchange}/patchproof_driver.py {arguments}");
    reporting(&line, helpers, "report.jsonl")
}
