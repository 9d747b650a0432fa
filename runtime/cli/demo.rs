//! `patchproof demo`: a real run on the example project. Only the model's replies are recorded.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use include_dir::{Dir, include_dir};

use super::flag_groups::{ModelFlags, SandboxFlags};
use super::process::Process;
use super::run::run_and_report;
use super::subject::read_issue_file;
use super::terminal::{Terminal, Tone};
use crate::config::Flags;
use crate::failure::Hint;
use crate::model::Recording;
use crate::run::{Goal, Request, Subject};
use crate::store;
use crate::workspace::{Checkout, copy_folder, make_empty_folder};

static BUILT_IN_EXAMPLE: Dir = include_dir!("$CARGO_MANIFEST_DIR/examples/demo");

/// Where a checkout of Patchproof has the example.
const EXAMPLE_IN_CHECKOUT: &str = "examples/demo";

const ISSUE_FILE: &str = "issue.md";
const RECORDING_FILE: &str = "replies.json";
const PROJECT_FOLDER: &str = "project";

const LAYOUT_HINT: &str =
    "Pass --path with a copy of examples/demo: issue.md, replies.json and project/.";
const RECORDING_NOTICE: &str = "No model is called: its replies are recorded. \
    The tools, the plugin, the sandbox, git and the tests\n\
    run for real. Pass --model PROVIDER/NAME to use a live model.";

#[derive(Args)]
pub struct DemoArguments {
    /// A copy of examples/demo to use [default: examples/demo if it is here, else the built-in one]
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
    #[command(flatten)]
    sandbox_flags: SandboxFlags,
    #[command(flatten)]
    model_flags: ModelFlags,
}

pub fn run(
    arguments: DemoArguments,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    let uses_recording = arguments.model_flags.model.is_none();
    let mut flags = arguments.model_flags.apply_to(Flags {
        base: Some("HEAD".into()),
        ..arguments.sandbox_flags.into()
    });
    if uses_recording {
        // The recording has replies for one cycle only.
        flags.max_retries = Some(1);
    }
    let settings = process.load_settings(flags, terminal)?;

    // Every demo works in the same folder, so only one may run at a time.
    let cache = &settings.paths.cache;
    let _lock = store::lock_file(&store::create_private_folder(cache)?.join("demo.lock"))?;
    let copy = cache.join("demo");
    make_empty_folder(&copy)?;
    let source = arguments.path.or_else(example_in_current_folder);
    copy_example(source.as_deref(), &copy).hint(LAYOUT_HINT)?;

    let source_name = match source {
        Some(source) => source.display().to_string(),
        None => "the built-in example".to_owned(),
    };
    terminal.eprint(
        Tone::Plain,
        &format!("Fixing a bug in a copy of {source_name}."),
    );
    let recording = if uses_recording {
        terminal.eprint(Tone::Notice, RECORDING_NOTICE);
        Some(
            read_recording(&copy)
                .context(RECORDING_FILE)
                .hint(LAYOUT_HINT)?,
        )
    } else {
        None
    };

    let subject = Subject::Given(read_issue_file(&copy.join(ISSUE_FILE))?);
    let location = process.location(Some(&copy.join(PROJECT_FOLDER)));
    let request = Request {
        recording,
        ..Request::new(subject, location, Goal::Patch)
    };
    run_and_report(request, &settings, process, terminal)
}

fn example_in_current_folder() -> Option<PathBuf> {
    let example = PathBuf::from(EXAMPLE_IN_CHECKOUT);
    example.join(RECORDING_FILE).is_file().then_some(example)
}

/// Copies `source`, or else the built-in example, and makes its project a git repository.
fn copy_example(source: Option<&Path>, destination: &Path) -> Result<()> {
    match source {
        Some(source) => copy_folder(source, destination)
            .with_context(|| format!("cannot read {}", source.display()))?,
        None => BUILT_IN_EXAMPLE.extract(destination)?,
    }
    Checkout::init_and_commit(&destination.join(PROJECT_FOLDER))?;
    Ok(())
}

fn read_recording(example: &Path) -> Result<Recording> {
    let bytes = fs::read(example.join(RECORDING_FILE))?;
    Ok(serde_json::from_slice(&bytes)?)
}
