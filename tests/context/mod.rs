//! Finding the code: `locate`, its index, the extractors, and what the model is given.

mod briefing;
mod extractors;
mod index;
mod locate;
mod tools;

use crate::support::{Ran, World};

fn locate(world: &World, issue: &str, flags: &[&str]) -> Ran {
    world.put("issue.md", issue);
    world.run(
        &[
            &["locate", "--issue-file", "issue.md", "--path", "clone"],
            flags,
        ]
        .concat(),
    )
}

#[track_caller]
fn paths(ran: &Ran) -> Vec<&str> {
    assert_eq!(ran.code, 0, "{}", ran.stderr);
    ran.json["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| file["path"].as_str().unwrap())
        .collect()
}
