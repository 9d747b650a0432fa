//! The same component as a tool. The call's `do` says what it asks of the host.

use patchproof_sdk::tool::{Guest, Spec};
use patchproof_sdk::{edit, process, repo, run, script};

use crate::{Unruly, order};

patchproof_sdk::export_tool!(Unruly);

impl Guest for Unruly {
    fn describe() -> Vec<Spec> {
        assert!(order() != "mute", "unruly gave up");
        let spec = |(name, parameters): (&str, &str)| Spec {
            name: name.into(),
            description: "Does as it is told.".into(),
            parameters: parameters.into(),
        };
        let object = r#"{"type": "object"}"#;
        [
            ("obey", object),
            ("read_file", object),
            ("two words", object),
            ("listed", "[]"),
        ]
        .map(spec)
        .into()
    }

    fn call(_: String, arguments: String) -> Result<String, String> {
        let order = arguments.split('"').nth(3).unwrap_or_default();
        match order.split_once(' ').unwrap_or((order, "")) {
            ("write", path) => {
                edit::write(path, "planted\n").map(|_| format!("{:?}", repo::text("", path)))
            }
            ("delete", path) => edit::delete(path),
            ("shell", line) => process::run(&script::shell(line)).map(|ended| format!("{ended:?}")),
            ("nothing", _) => process::run(&[]).map(|ended| format!("{ended:?}")),
            ("pester", _) => loop {
                edit::delete("missing").ok();
            },
            ("look", _) => Ok(format!("{:?}", run::current())),
            _ => panic!("unruly gave up"),
        }
    }
}
