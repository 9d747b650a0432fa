//! The tools that show a file's outline, and where a symbol is defined and used.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};

use super::listing::Listing;
use crate::context::{Definition, Document, Index, IndexedFile, PathResolver};
use crate::text;

const MAX_SEARCHED_FILES: usize = 1000;
const MAX_LISTED_DEFINITIONS: usize = 30;
/// If a symbol has one definition of at most this many lines, it is shown whole to save a read.
const MAX_QUOTED_DEFINITION_LINES: usize = 60;
const MAX_OUTLINE_BYTES: usize = 20_000;
const MAX_IMPORT_LIST_BYTES: usize = 1000;

/// Lists a file's imports and definitions, for `outline_file`. `files` are all of the project's.
pub fn outline_file(index: &mut Index, files: &[IndexedFile], path: &str) -> Result<String> {
    let file = files
        .iter()
        .find(|file| file.path == path)
        .filter(|file| file.extractor.is_some())
        .with_context(|| format!("{path} is no source file that has an outline; use read_file"))?;
    let document = index
        .read_documents(&[*file])
        .pop()
        .context("the file cannot be read")?;
    let lines = document.lines();

    let mut output = vec![format!("{path} ({})", text::pluralize(lines.len(), "line"))];

    let imported_paths: Vec<&str> = PathResolver::new(files)
        .resolve_imports(file, &document.outline.imports)
        .into_iter()
        .map(|file_index| files[file_index].path)
        .collect();
    if !imported_paths.is_empty() {
        let import_list = text::truncate(&imported_paths.join(" "), MAX_IMPORT_LIST_BYTES);
        output.push(format!("imports {import_list}"));
    }

    for definition in &document.outline.definitions {
        output.push(format!(
            "{}-{}\t{}",
            definition.start_line,
            definition.end_line,
            definition.signature(&lines)
        ));
    }
    Ok(text::truncate_middle(&output.join("\n"), MAX_OUTLINE_BYTES))
}

/// Lists the definitions and uses of a symbol in `files`, for `find_symbol`.
///
/// `symbol` may have its type or module in front, as in `Parser.parse`. Names are matched as they
/// are written and no types are resolved, so uses of another thing with that name are listed too.
pub fn find_symbol(index: &mut Index, files: &[IndexedFile], symbol: &str) -> Result<String> {
    let symbol = symbol.trim().trim_end_matches("()").replace("->", ".");
    let mut parts_from_end = symbol
        .rsplit(['.', ':', '#', '\\'])
        .filter(|part| !part.is_empty());
    let name = parts_from_end.next().unwrap_or_default();
    let qualifier = parts_from_end.next();
    ensure!(
        !name.is_empty() && !symbol.contains(char::is_whitespace),
        "give one name, such as `parse` or `Parser.parse`"
    );

    // The product's code sorts first, so it is the last to be cut off by a limit.
    let mut matching_files = index.files_containing(files, name);
    matching_files.sort_by_key(|file| file.role as u8);
    let skipped_count = matching_files.len().saturating_sub(MAX_SEARCHED_FILES);
    matching_files.truncate(MAX_SEARCHED_FILES);
    let documents = index.read_documents(&matching_files);

    let definitions = find_definitions(&matching_files, &documents, name);
    let mut sections = vec![describe_definitions(definitions, name, qualifier)];
    sections.extend(describe_uses(&matching_files, &documents, name));
    if skipped_count > 0 {
        let skipped_files = text::pluralize(skipped_count, "file");
        sections.push(format!("[{skipped_files} not searched; narrow the path]"));
    }
    Ok(sections.join("\n\n"))
}

/// A definition together with the file that it is in.
struct DefinitionSite<'a> {
    path: &'a str,
    document: &'a Document,
    definition: &'a Definition,
}

impl DefinitionSite<'_> {
    /// Whether `qualifier` names something around the definition: a type, a module, its file or
    /// one of its folders.
    fn is_inside(&self, qualifier: &str) -> bool {
        let scope_parts = self.definition.scope.split('.');
        let path_parts = self.path.split(['/', '.']);
        scope_parts.chain(path_parts).any(|part| part == qualifier)
    }

    fn describe(&self, is_only_definition: bool) -> String {
        let definition = self.definition;
        let is_short = definition.lines().count() <= MAX_QUOTED_DEFINITION_LINES;
        let code = if is_only_definition && is_short {
            text::numbered_lines(&self.document.text, definition.lines())
        } else {
            let signature = definition.signature(&self.document.lines());
            format!("{}\t{signature}", definition.line)
        };

        format!(
            "{} is defined in {}, lines {}-{}:\n{code}",
            definition.full_name(),
            self.path,
            definition.start_line,
            definition.end_line
        )
    }
}

/// Compares names without the `#` that marks a private member in some languages.
fn has_name(definition: &Definition, name: &str) -> bool {
    definition.name.trim_start_matches('#') == name
}

fn find_definitions<'a>(
    files: &[IndexedFile<'a>],
    documents: &'a [Document],
    name: &str,
) -> Vec<DefinitionSite<'a>> {
    let mut sites = Vec::new();
    for (file, document) in files.iter().zip(documents) {
        for definition in &document.outline.definitions {
            if has_name(definition, name) {
                sites.push(DefinitionSite {
                    path: file.path,
                    document,
                    definition,
                });
            }
        }
    }
    sites
}

fn describe_definitions(
    mut sites: Vec<DefinitionSite>,
    name: &str,
    qualifier: Option<&str>,
) -> String {
    if sites.is_empty() {
        return format!(
            "No definition of {name} was found. Generated, huge and some languages' files have no \
             outline; search_code sees them."
        );
    }

    let mut output = Vec::new();
    if let Some(qualifier) = qualifier {
        if sites.iter().any(|site| site.is_inside(qualifier)) {
            sites.retain(|site| site.is_inside(qualifier));
        } else {
            // The member may be inherited, so the other definitions are worth showing.
            output.push(format!(
                "{qualifier} does not define {name} itself. Others do:"
            ));
        }
    }

    let is_only_definition = sites.len() == 1;
    for site in sites.iter().take(MAX_LISTED_DEFINITIONS) {
        output.push(site.describe(is_only_definition));
    }

    let omitted_count = sites.len().saturating_sub(MAX_LISTED_DEFINITIONS);
    if omitted_count > 0 {
        output.push(format!(
            "[{omitted_count} more definitions; name its type, or narrow the path]"
        ));
    }
    output.join("\n")
}

/// Returns up to two sections: the uses that an extractor saw in code, and then the other places
/// where the name is written. No extractor sees a use in a string, a template or a setting.
fn describe_uses(files: &[IndexedFile], documents: &[Document], name: &str) -> Vec<String> {
    let mut code_uses = Listing::default();
    let mut other_uses = Listing::default();

    for (file, document) in files.iter().zip(documents) {
        code_uses.start_file(file.path);
        other_uses.start_file(file.path);

        let references = document.outline.references.get(name);
        let reference_lines: HashSet<&usize> = references.into_iter().flatten().collect();
        for (number, line) in (1..).zip(document.text.lines()) {
            if !text::has_word(line, name) {
                continue;
            }
            let listing = if reference_lines.contains(&number) {
                &mut code_uses
            } else {
                &mut other_uses
            };
            list_use(listing, document, name, number, line);
        }
    }

    let mut sections = Vec::new();
    if !code_uses.is_empty() {
        sections.push(format!("Used in:\n{}", code_uses.render()));
    }
    if !other_uses.is_empty() {
        sections.push(format!("Also written in:\n{}", other_uses.render()));
    }
    sections
}

/// Lists one line on which `name` is written, labelled with the definition around it.
fn list_use(listing: &mut Listing, document: &Document, name: &str, number: usize, line: &str) {
    // A full listing only counts matches, so the search for the definition can be skipped.
    let enclosing_definition = if listing.is_full() {
        None
    } else {
        document.outline.innermost_definition_at(number)
    };

    let line = line.trim_start();
    match enclosing_definition {
        // The line that defines the name is not a use of it.
        Some(definition) if definition.line == number && has_name(definition, name) => {}
        Some(definition) => {
            listing.add_match(number, &format!("[{}] {line}", definition.full_name()));
        }
        None => listing.add_match(number, line),
    }
}
