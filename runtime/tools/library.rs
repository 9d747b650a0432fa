//! Prose skills. The model hears of each by its name and description, and reads the rest when it asks.

use anyhow::{Context, Result, ensure};

use crate::github::visible_text;
use crate::skills::Skill;
use crate::text;

const LONGEST_DESCRIPTION: usize = 1024;
const OFFER_BYTES: usize = 12_000;
const PAGE_BYTES: usize = 30_000;
const FILE_LIST_BYTES: usize = 3000;

pub struct Library(Vec<Skill>);

impl Library {
    pub fn new(skills: &[Skill]) -> Self {
        Self(
            skills
                .iter()
                .filter(|skill| {
                    skill.is_prose() || skill.as_tool().is_some() && !skill.guidance("").is_empty()
                })
                .cloned()
                .collect(),
        )
    }

    /// For the briefing. With many skills, each description is cut shorter.
    pub fn offer(&self) -> Option<String> {
        let room = OFFER_BYTES
            .checked_div(self.0.len())?
            .min(LONGEST_DESCRIPTION);
        let line = |skill: &Skill| {
            format!(
                "{}: {}",
                skill.name,
                text::start(&visible_text(&skill.description), room)
            )
        };
        Some(self.0.iter().map(line).collect::<Vec<_>>().join("\n"))
    }

    /// The skill's instructions, or the file at `path` in its folder.
    pub fn read(&self, name: &str, path: Option<&str>, first_line: usize) -> Result<String> {
        let skill = self.0.iter().find(|skill| skill.name == name);
        let skill = skill
            .with_context(|| format!("there is no skill named {name}; the briefing lists them"))?;
        let Some(path) = path
            .map(|path| path.trim_start_matches("./"))
            .filter(|path| !matches!(*path, "" | "SKILL.md"))
        else {
            let others: Vec<String> = skill
                .folder
                .files()?
                .into_keys()
                .filter(|path| path != "SKILL.md")
                .collect();
            let others = (!others.is_empty()).then(|| {
                format!(
                    "\n\nIts other files: {}",
                    text::start(&others.join(" "), FILE_LIST_BYTES)
                )
            });
            return Ok(
                page(&visible_text(&skill.guidance("")), first_line) + &others.unwrap_or_default()
            );
        };
        let bytes = skill
            .folder
            .read(path)
            .with_context(|| format!("{name} has no file {path}"))?;
        ensure!(!bytes.contains(&0), "{path} is a binary file");
        let contents = String::from_utf8_lossy(&bytes);
        Ok(if path.ends_with(".md") {
            page(&visible_text(&contents), first_line)
        } else {
            page(&contents, first_line)
        })
    }
}

fn page(contents: &str, first_line: usize) -> String {
    let mut shown = String::new();
    for (number, line) in (1..)
        .zip(contents.lines())
        .skip(first_line.saturating_sub(1))
    {
        if shown.len() > PAGE_BYTES {
            return format!("{shown}[goes on at start_line {number}]");
        }
        shown += &(text::start(line, PAGE_BYTES) + "\n");
    }
    shown.trim_end().to_owned()
}
