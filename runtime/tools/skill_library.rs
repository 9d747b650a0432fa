//! Lets the model read the instructions that skills carry.
//!
//! The briefing gives only each skill's name and description. The model reads the rest with
//! `read_skill` if it wants to, which keeps the first request small.

use anyhow::{Context, Result, ensure};

use crate::github::visible_text;
use crate::skills::Skill;
use crate::text;

/// The file in a skill's folder that holds its instructions.
const INSTRUCTIONS_FILE: &str = "SKILL.md";
const MAX_DESCRIPTION_BYTES: usize = 1024;
/// The limit for the descriptions of all skills together.
const MAX_OVERVIEW_BYTES: usize = 12_000;
const MAX_PAGE_BYTES: usize = 30_000;
const MAX_FILE_LIST_BYTES: usize = 3000;

/// The skills that the model can read: prose skills, and tool plugins that come with instructions.
pub struct SkillLibrary {
    skills: Vec<Skill>,
}

impl SkillLibrary {
    /// Picks the readable skills out of `skills`.
    pub fn new(skills: &[Skill]) -> Self {
        let readable_skills = skills.iter().filter(|skill| is_readable(skill));
        Self {
            skills: readable_skills.cloned().collect(),
        }
    }

    /// Returns a line for each skill with its name and description, or `None` if there are no
    /// skills. The more skills there are, the shorter each description is cut.
    pub fn overview(&self) -> Option<String> {
        if self.skills.is_empty() {
            return None;
        }

        let max_bytes = (MAX_OVERVIEW_BYTES / self.skills.len()).min(MAX_DESCRIPTION_BYTES);
        let mut lines = Vec::new();
        for skill in &self.skills {
            let description = text::truncate(&visible_text(&skill.description), max_bytes);
            lines.push(format!("{}: {description}", skill.name));
        }
        Some(lines.join("\n"))
    }

    /// Shows a page of a skill's instructions, or of the file at `path` in its folder.
    pub fn read(&self, name: &str, path: Option<&str>, start_line: usize) -> Result<String> {
        let skill = self
            .skills
            .iter()
            .find(|skill| skill.name == name)
            .with_context(|| format!("there is no skill named {name}; the briefing lists them"))?;

        match path.unwrap_or_default().trim_start_matches("./") {
            "" | INSTRUCTIONS_FILE => read_instructions(skill, start_line),
            path => read_other_file(skill, path, start_line),
        }
    }
}

fn is_readable(skill: &Skill) -> bool {
    if skill.is_prose() {
        return true;
    }
    skill.as_tool().is_some() && !skill.guidance("").is_empty()
}

fn read_instructions(skill: &Skill, start_line: usize) -> Result<String> {
    let paths = skill.folder.files()?.into_keys();
    let other_paths: Vec<String> = paths.filter(|path| path != INSTRUCTIONS_FILE).collect();

    let mut output = page(&visible_text(&skill.guidance("")), start_line);
    if !other_paths.is_empty() {
        let file_list = text::truncate(&other_paths.join(" "), MAX_FILE_LIST_BYTES);
        output += &format!("\n\nIts other files: {file_list}");
    }
    Ok(output)
}

fn read_other_file(skill: &Skill, path: &str, start_line: usize) -> Result<String> {
    let bytes = skill
        .folder
        .read(path)
        .with_context(|| format!("{} has no file {path}", skill.name))?;
    ensure!(!bytes.contains(&0), "{path} is a binary file");

    let contents = String::from_utf8_lossy(&bytes);
    if path.ends_with(".md") {
        // Markdown can hide text from a person who reviews the skill. The model does not get that.
        Ok(page(&visible_text(&contents), start_line))
    } else {
        Ok(page(&contents, start_line))
    }
}

/// Returns about a page of `contents` from `start_line` on, and says where the next page starts.
fn page(contents: &str, start_line: usize) -> String {
    let numbered_lines = (1..).zip(contents.lines());
    let mut output = String::new();
    for (number, line) in numbered_lines.skip(start_line.saturating_sub(1)) {
        if output.len() > MAX_PAGE_BYTES {
            return format!("{output}[goes on at start_line {number}]");
        }
        output += &text::truncate(line, MAX_PAGE_BYTES);
        output.push('\n');
    }
    output.trim_end().to_owned()
}
