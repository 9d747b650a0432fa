//! The misbehaving tool. A call's `do` argument says what it asks of the host.

use patchproof_sdk::tool::{Guest, Spec};
use patchproof_sdk::{edit, process, repo, run, script};

use crate::instruction::{read_instruction, split_instruction};

const OBJECT_SCHEMA: &str = r#"{"type": "object"}"#;

struct UnrulyTool;
patchproof_sdk::export_tool!(UnrulyTool);

impl Guest for UnrulyTool {
    fn describe() -> Vec<Spec> {
        assert!(read_instruction() != "mute", "unruly gave up");
        vec![
            spec("obey", OBJECT_SCHEMA),
            // The host must refuse these, for a name that is taken, a name that is invalid, and a
            // schema that does not describe an object.
            spec("read_file", OBJECT_SCHEMA),
            spec("two words", OBJECT_SCHEMA),
            spec("listed", "[]"),
        ]
    }

    fn call(_: String, arguments: String) -> Result<String, String> {
        // The arguments are `{"do": "INSTRUCTION"}`, so the instruction follows the third quote.
        let instruction = arguments.split('"').nth(3).unwrap_or_default();
        match split_instruction(instruction) {
            ("write", path) => {
                edit::write(path, "planted\n")?;
                Ok(format!("{:?}", repo::text("", path)))
            }
            ("delete", path) => edit::delete(path),
            ("shell", line) => run_command(&script::shell(line)),
            ("nothing", _) => run_command(&[]),
            ("pester", _) => loop {
                edit::delete("missing").ok();
            },
            ("look", _) => Ok(format!("{:?}", run::current())),
            _ => panic!("unruly gave up"),
        }
    }
}

fn spec(name: &str, parameters: &str) -> Spec {
    Spec {
        name: name.into(),
        description: "Does as it is told.".into(),
        parameters: parameters.into(),
    }
}

fn run_command(command: &[String]) -> Result<String, String> {
    let finished = process::run(command)?;
    Ok(format!("{finished:?}"))
}
