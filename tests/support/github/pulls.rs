//! Opens a pull request on the fake GitHub, and refuses the ones that the real GitHub refuses.

use std::path::Path;

use serde_json::{Value, json};

use super::responses::validation_failed;
use crate::support::http_server::Response;
use crate::support::machine::git;

/// The number of the first pull request. Later ones count up from it.
pub const FIRST_PULL_NUMBER: usize = 43;
const MAX_TITLE_CHARS: usize = 256;
const MAX_BODY_CHARS: usize = 65_536;

/// Returns the names of the branches of a git repository.
pub fn branches(repository: &Path) -> Vec<String> {
    let names = git(repository, &["branch", "--format=%(refname:short)"]);
    names.lines().map(String::from).collect()
}

/// Answers `POST /pulls`, whose body is `pull`, and adds the pull request to `pulls` if it is
/// valid. `root` is the folder that holds the git repositories.
pub fn open(
    root: &Path,
    pulls: &mut Vec<Value>,
    mut pull: Value,
    refuses_drafts: bool,
) -> Response {
    let field = |name| pull[name].as_str().unwrap_or_default().to_owned();
    let title = field("title");
    let base = field("base");
    let qualified_head = field("head");
    let (head_repository, head) = match qualified_head.strip_prefix("guest:") {
        Some(branch) => ("guest/calc-1", branch),
        None => ("octo/calc", qualified_head.as_str()),
    };

    let head_folder = root.join(format!("{head_repository}.git"));
    let head_ref = format!("refs/heads/{head}");
    let head_commit = git(
        &head_folder,
        &["for-each-ref", "--format=%(objectname)", &head_ref],
    );
    if head_commit.is_empty() {
        return validation_failed(json!({"field": "head", "code": "invalid"}));
    }
    if !branches(&root.join("octo/calc.git")).contains(&base) {
        return validation_failed(json!({"field": "base", "code": "invalid"}));
    }

    let refuse = |message: &str| validation_failed(json!({"code": "custom", "message": message}));
    if title.is_empty() || title.chars().count() > MAX_TITLE_CHARS {
        return refuse("title is missing or is too long");
    }
    if field("body").chars().count() > MAX_BODY_CHARS {
        return refuse("body is too long");
    }
    if pulls.iter().any(|other| other["head"]["ref"] == head) {
        return refuse("A pull request already exists");
    }
    if pull["maintainer_can_modify"] == true {
        return refuse("Fork collab can't be granted by someone without permission");
    }
    let new_commits = git(&head_folder, &["rev-list", &format!("{base}..{head}")]);
    if new_commits.is_empty() {
        return refuse("No commits between");
    }
    if refuses_drafts && pull["draft"] == true {
        return refuse("Draft pull requests are not supported in this repository.");
    }

    let number = FIRST_PULL_NUMBER + pulls.len();
    pull["html_url"] = json!(format!("https://github.example/octo/calc/pull/{number}"));
    pull["number"] = json!(number);
    pull["user"] = json!({"type": "Bot"});
    pull["head"] = json!({"ref": head, "sha": head_commit, "repo": {"full_name": head_repository}});
    pulls.push(pull.clone());

    // The stored copy keeps `base` as the plain name that was sent, which is what tests compare.
    pull["base"] = json!({"ref": base});
    Response::json(201, &pull)
}
