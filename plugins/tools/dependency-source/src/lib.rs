//! The tool `read_dependency`, which lists, shows and searches the installed source of a dependency.
//!
//! Dependencies are no part of the tree that a plugin can read, and most lie outside the
//! repository. So they are found and read by commands in the sandbox.

mod locate;
mod request;
mod show;

use patchproof_sdk::tool::{Guest, Spec};
use serde_json::json;

use request::Request;

struct DependencySource;
patchproof_sdk::export_tool!(DependencySource);

impl Guest for DependencySource {
    fn describe() -> Vec<Spec> {
        let parameters = json!({
            "type": "object",
            "properties": {
                "name": {"type": "string"},
                "path": {"type": "string"},
                "pattern": {"type": "string"},
                "start_line": {"type": "integer"},
            },
            "required": ["name"],
        });
        vec![Spec {
            name: "read_dependency".into(),
            description: "Read the installed source of a dependency, to see how its API really \
                          behaves. `name` alone lists its files, `path` shows one, and `pattern` \
                          searches them for a regular expression."
                .into(),
            parameters: parameters.to_string(),
        }]
    }

    fn call(_tool: String, arguments: String) -> Result<String, String> {
        let request = Request::parse(&arguments)?;
        let locations = locate::installed_locations(&request.name)?;
        show::show(&locations, &request)
    }
}
