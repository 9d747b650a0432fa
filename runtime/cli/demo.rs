//! `patchproof demo`: a real run on the example project. Only the model's replies are recorded.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};

use super::arguments::Demo;
use super::process::Process;
use super::run::{read_issue, watch};
use super::terminal::{Terminal, Tone};
use crate::config::Flags;
use crate::failure::Hint;
use crate::run::{Goal, Outcome, Request, Subject};
use crate::store;
use crate::workspace::{Checkout, copy_folder, make_empty_folder};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/examples/demo");
const IN_CHECKOUT: &str = "examples/demo";
const RECORDING: &str = "replies.json";

pub fn run(arguments: Demo, process: &Process, terminal: &mut Terminal) -> Result<Outcome> {
    let replay = arguments.spending.model.is_none();
    let mut flags = arguments.spending.onto(Flags {
        base: Some("HEAD".into()),
        ..arguments.confinement.into()
    });
    if replay {
        flags.max_retries = Some(1);
    }
    let settings = process.settings(flags, terminal)?;

    let _lock =
        store::lock_file(&store::create_private_folder(&settings.places.cache)?.join("demo.lock"))?;
    let example = settings.places.cache.join("demo");
    make_empty_folder(&example)?;
    let source = arguments.path.or_else(|| {
        Path::new(IN_CHECKOUT)
            .join(RECORDING)
            .is_file()
            .then(|| IN_CHECKOUT.into())
    });
    let project = example.join("project");
    let laid_out = match &source {
        Some(source) => copy_folder(source, &example)
            .with_context(|| format!("cannot read {}", source.display())),
        None => BUILT_IN.extract(&example).map_err(Into::into),
    };
    let laid_out = laid_out.and_then(|()| Checkout::init_and_commit(&project));
    let layout = "Pass --path with a copy of examples/demo: issue.md, replies.json and project/.";
    laid_out.hint(layout)?;

    let name = source.map_or("the built-in example".into(), |source| {
        source.display().to_string()
    });
    terminal.say(Tone::Plain, &format!("Fixing a bug in a copy of {name}."));
    let mut recording = None;
    if replay {
        terminal.say(
            Tone::Notice,
            "No model is called: its replies are recorded. The tools, the plugin, the sandbox, git and the tests\n\
             run for real. Pass --model PROVIDER/NAME to use a live model.",
        );
        let read =
            || -> Result<_> { Ok(serde_json::from_slice(&fs::read(example.join(RECORDING))?)?) };
        recording = Some(read().context(RECORDING).hint(layout)?);
    }
    let subject = Subject::Given(read_issue(&example.join("issue.md"))?);
    let request = Request {
        recording,
        ..Request::new(subject, process.location(Some(&project)), Goal::Patch)
    };
    watch(request, &settings, process, terminal)
}
