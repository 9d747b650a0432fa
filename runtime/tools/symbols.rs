//! A file's outline, and a symbol's definitions and uses, from the index.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};

use super::listing::Listing;
use crate::context::{Definition, Document, File, Index, Paths};
use crate::text;

const MOST_FILES: usize = 1000;
const MOST_DEFINITIONS: usize = 30;
/// A lone definition of at most this many lines is shown whole, which saves a read.
const LONGEST_SHOWN: usize = 60;
const OUTLINE_BYTES: usize = 20_000;

pub fn outline(index: &mut Index, files: &[File], path: &str) -> Result<String> {
    let file = files
        .iter()
        .find(|file| file.path == path)
        .filter(|file| file.language.is_some());
    let file = file
        .with_context(|| format!("{path} is no source file that has an outline; use read_file"))?;
    let document = index
        .documents(&[*file])
        .pop()
        .context("the file cannot be read")?;
    let (outline, lines) = (&document.outline, document.lines());

    let mut shown = vec![format!("{path} ({})", text::counted(lines.len(), "line"))];
    let imported = Paths::new(files).imported(file, &outline.imports);
    let imported: Vec<_> = imported.into_iter().map(|at| files[at].path).collect();
    shown.extend(
        (!imported.is_empty())
            .then(|| format!("imports {}", text::start(&imported.join(" "), 1000))),
    );
    shown.extend(outline.definitions.iter().map(|each| {
        format!(
            "{}-{}\t{}",
            each.start_line,
            each.end_line,
            each.signature(&lines)
        )
    }));
    Ok(text::ends(&shown.join("\n"), OUTLINE_BYTES))
}

/// `symbol` may have its type or module in front. Names are matched as they are written, so a use
/// of another thing with that name is listed too.
pub fn find(index: &mut Index, files: &[File], symbol: &str) -> Result<String> {
    let symbol = symbol.trim().trim_end_matches("()").replace("->", ".");
    let mut parts = symbol
        .rsplit(['.', ':', '#', '\\'])
        .filter(|part| !part.is_empty());
    let (name, owner) = (parts.next().unwrap_or_default(), parts.next());
    ensure!(
        !name.is_empty() && !symbol.contains(char::is_whitespace),
        "give one name, such as `parse` or `Parser.parse`"
    );

    let mut holders = index.holding(files, name);
    holders.sort_by_key(|file| file.role as u8);
    let unread = holders.split_off(holders.len().min(MOST_FILES)).len();
    let documents = index.documents(&holders);
    let mut sections = vec![definitions(&holders, &documents, name, owner)];
    sections.extend(uses(&holders, &documents, name));
    sections.extend((unread > 0).then(|| {
        format!(
            "[{} not searched; narrow the path]",
            text::counted(unread, "file")
        )
    }));
    Ok(sections.join("\n\n"))
}

fn definitions(files: &[File], documents: &[Document], name: &str, owner: Option<&str>) -> String {
    let mut found: Vec<(&File, &Document, &Definition)> = Vec::new();
    for (file, document) in files.iter().zip(documents) {
        found.extend(
            document
                .outline
                .definitions
                .iter()
                .filter(|each| each.name.trim_start_matches('#') == name)
                .map(|each| (file, document, each)),
        );
    }
    let is_owned = |(file, _, each): &(&File, _, &Definition)| {
        each.scope
            .split('.')
            .chain(file.path.split(['/', '.']))
            .any(|part| Some(part) == owner)
    };
    let unowned = owner.filter(|_| !found.is_empty() && !found.iter().any(is_owned));
    found.retain(|each| owner.is_none() || unowned.is_some() || is_owned(each));
    let describe = |(file, document, each): &(&File, &Document, &Definition)| {
        let code = match found.len() == 1 && each.lines().count() <= LONGEST_SHOWN {
            true => text::numbered(&document.text, each.lines()),
            false => format!("{}\t{}", each.line, each.signature(&document.lines())),
        };
        format!(
            "{} is defined in {}, lines {}-{}:\n{code}",
            each.full_name(),
            file.path,
            each.start_line,
            each.end_line
        )
    };
    let mut shown = Vec::from_iter(
        unowned.map(|owner| format!("{owner} does not define {name} itself. Others do:")),
    );
    shown.extend(found.iter().take(MOST_DEFINITIONS).map(describe));
    match found.len().saturating_sub(MOST_DEFINITIONS) {
        0 if found.is_empty() => shown.push(format!("No definition of {name} was found. Generated, huge and some languages' files have no outline; search_code sees them.")),
        0 => {}
        more => shown.push(format!("[{more} more definitions; name its type, or narrow the path]")),
    }
    shown.join("\n")
}

/// The extractor's references come first. The name's other occurrences follow, as no extractor sees
/// a use in a string, a template or a setting.
fn uses(files: &[File], documents: &[Document], name: &str) -> Vec<String> {
    let mut listings = [Listing::default(), Listing::default()];
    for (file, Document { text, outline }) in files.iter().zip(documents) {
        listings
            .iter_mut()
            .for_each(|listing| listing.start_file(file.path));
        let references: HashSet<&usize> =
            outline.references.get(name).into_iter().flatten().collect();
        for (number, line) in (1..)
            .zip(text.lines())
            .filter(|(_, line)| text::has_word(line, name))
        {
            let listing = &mut listings[usize::from(!references.contains(&number))];
            let around = if listing.is_full() {
                None
            } else {
                outline.around(number)
            };
            if around
                .is_none_or(|own| own.line != number || own.name.trim_start_matches('#') != name)
            {
                let place = around.map(|own| format!("[{}] ", own.full_name()));
                listing.add_match(
                    number,
                    &format!("{}{}", place.unwrap_or_default(), line.trim_start()),
                );
            }
        }
    }
    let sections = ["Used in:", "Also written in:"]
        .into_iter()
        .zip(listings)
        .filter(|(_, listing)| !listing.is_empty());
    sections
        .map(|(heading, listing)| format!("{heading}\n{}", listing.finish()))
        .collect()
}
