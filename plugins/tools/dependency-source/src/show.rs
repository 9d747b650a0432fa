//! Lists, shows or searches the files at a dependency's locations.

use patchproof_sdk::{path, process};

use crate::request::Request;

const SCRIPT: &str = include_str!("../helpers/show.sh");
/// The script exits with this status if the location lacks the path.
const NO_SUCH_PATH: i32 = 3;
/// This is the limit for all locations together.
const MAX_ANSWER_BYTES: usize = 16_000;

/// Answers `request` with a section for each of `locations` that has its path.
pub fn show(locations: &[String], request: &Request) -> Result<String, String> {
    let max_bytes = MAX_ANSWER_BYTES / locations.len().max(1);

    let mut sections = Vec::new();
    for location in locations {
        // The model may copy a whole path from a traceback.
        let inner_path = path::relative(location, &request.path).unwrap_or(&request.path);
        let words = [
            "sh",
            "-c",
            SCRIPT,
            "sh",
            location,
            inner_path,
            &request.pattern,
            &request.start_line.to_string(),
            &max_bytes.to_string(),
        ];
        let finished = process::run(&words.map(String::from))?;
        match finished.exit_status {
            Some(NO_SUCH_PATH) => {}
            Some(_) => sections.push(format!("{location}\n{}", finished.output.trim_end())),
            None => return Err("That took too long. Narrow it with `path`.".into()),
        }
    }

    if sections.is_empty() {
        let Request { name, path, .. } = request;
        return Err(format!(
            "{name} has no {path}. Give `name` alone to list its files."
        ));
    }
    Ok(sections.join("\n\n"))
}
