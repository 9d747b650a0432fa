//! Checks the README and docs/: their commands run, their flags exist, and their links lead
//! somewhere.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::support::machine::{PROJECT_ROOT, files_under, git, stdout_of};
use crate::support::script::always_fixes;
use crate::support::serve::ServeProcess;
use crate::support::{World, assert_has};
use crate::{eval, follow_up};

/// Shell lines that start like this are not run, because they build Patchproof, run this suite or
/// need a data set. Their files and flags are still checked.
const SKIPPED_LINE_PREFIXES: [&str; 6] = [
    "cargo ",
    "rustup ",
    "scripts/",
    "python3 benchmarks/",
    "export ",
    "git tag ",
];

/// These pages need more set-up, so a test in another module runs their commands.
const PAGES_RUN_ELSEWHERE: [&str; 2] = ["plugins.md", "fleet.md"];

/// The manual may name these subcommands without `patchproof` in front.
const SUBCOMMANDS: [&str; 12] = [
    "run",
    "mcp",
    "init",
    "verify",
    "test",
    "locate",
    "follow-up",
    "serve",
    "worker",
    "doctor",
    "demo",
    "eval",
];

/// The executable embeds files from these folders, or is compiled from them.
const EMBEDDED_FOLDERS: [&str; 7] = [
    "runtime",
    "prompts",
    "skills",
    "dashboard",
    "templates",
    "wit",
    "examples/demo",
];

/// The parts of a Markdown file that these tests check.
#[derive(Default)]
struct Page {
    path: PathBuf,
    /// The lines of the code blocks that are marked `sh`.
    shell_lines: Vec<String>,
    code_spans: Vec<String>,
    /// The targets of the links and images.
    links: Vec<String>,
    /// The anchors that GitHub gives the headings.
    anchors: BTreeSet<String>,
}

impl Page {
    fn read(path: &Path) -> Self {
        let markdown = std::fs::read_to_string(path).unwrap();
        let mut page = Self {
            path: path.into(),
            ..Self::default()
        };
        let mut is_in_shell_block = false;
        // This collects all text, but is cleared when a heading starts and read when it ends.
        let mut heading = String::new();

        for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                    is_in_shell_block = &*language == "sh";
                }
                Event::End(TagEnd::CodeBlock) => is_in_shell_block = false,
                Event::Text(lines) if is_in_shell_block => {
                    page.shell_lines.extend(lines.lines().map(String::from));
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::Heading { .. }) => heading.clear(),
                Event::End(TagEnd::Heading(_)) => {
                    page.anchors.insert(anchor_of(&heading));
                }
                Event::Text(text) => heading += &text,
                Event::Code(code) => {
                    heading += &code;
                    page.code_spans.push(code.into_string());
                }
                _ => {}
            }
        }
        page
    }

    /// The page's path from the root of the project, such as `docs/runs.md`.
    fn name(&self) -> &str {
        self.path
            .strip_prefix(PROJECT_ROOT)
            .unwrap()
            .to_str()
            .unwrap()
    }
}

fn anchor_of(heading: &str) -> String {
    let mut anchor = heading.to_owned();
    anchor.retain(|character| character.is_alphanumeric() || " -".contains(character));
    anchor.to_lowercase().replace(' ', "-")
}

/// Reads the README, which comes first, and every page under docs/.
fn read_all_pages() -> Vec<Page> {
    let mut pages = vec![Page::read(&Path::new(PROJECT_ROOT).join("README.md"))];
    for path in files_under(&Path::new(PROJECT_ROOT).join("docs")).into_keys() {
        if path.extension().is_some_and(|extension| extension == "md") {
            pages.push(Page::read(&path));
        }
    }
    assert!(pages.len() > 1, "docs/ has no page");
    pages
}

/// Runs a page's shell lines in `folder`, and asserts that each succeeds. The lines run as they are
/// written, except for the repository's name and the server's address.
///
/// `intercept` sees each line and the current folder first. If it returns true, it has dealt with
/// the line, which is then not run.
pub fn run_page_commands(
    world: &World,
    page: &str,
    folder: &Path,
    mut intercept: impl FnMut(&str, &Path) -> bool,
) {
    let shell_lines = Page::read(&Path::new(PROJECT_ROOT).join(page)).shell_lines;
    assert!(!shell_lines.is_empty(), "{page} has no command");
    let mut folder = folder.to_owned();
    let mut server: Option<ServeProcess> = None;

    for line in shell_lines {
        let without_comment = line.split("  #").next().unwrap().trim();
        let line = without_comment.replace("owner/repo", "octo/calc");
        let is_skipped = SKIPPED_LINE_PREFIXES
            .iter()
            .any(|prefix| line.starts_with(prefix));
        if is_skipped || intercept(&line, &folder) {
            continue;
        }

        if let Some(subfolder) = line.strip_prefix("cd ") {
            folder.push(subfolder);
        } else if line == "patchproof serve" {
            server = Some(ServeProcess::start(world, &[]));
        } else {
            let server_url = server.as_ref().map_or("", |server| &server.url);
            let line = line.replace("localhost:8000", server_url);
            let ran = world.check_output(shell_command(world, &line, &folder).output().unwrap());
            assert_eq!(
                ran.exit_code, 0,
                "{page}: {line}\n{}{}",
                ran.stderr, ran.stdout
            );
        }
    }
}

/// Prepares a shell for `line`, with the executable under test on its `PATH`. An HTTP error makes
/// `curl` fail there.
fn shell_command(world: &World, line: &str, folder: &Path) -> Command {
    let mut command = world.program("bash");
    command
        .args(["-c", &line.replace("curl ", "curl --fail ")])
        .current_dir(folder);
    command
}

/// Makes a world that has every file, tag and pull request that the page's commands name.
fn world_for(page: &str) -> World {
    if page == "docs/github.md" {
        let world = follow_up::reviewed_world();
        world
            .model
            .set_script(follow_up::add_code_comment("the sum"));
        return world;
    }

    let world = World::new();
    world.model.answer_with(always_fixes);
    world.write_file("clone/bug.md", "add() subtracts!");
    match page {
        "docs/evaluating.md" => {
            let instance = eval::publish_instance(&world);
            world.write_file("clone/instances.jsonl", instance.to_string());
        }
        "docs/getting-started.md" => {
            world.write_file("clone/.git/info/exclude", "bug.md");
        }
        "docs/locating.md" => {
            world.git(&["tag", "v2.1"]);
            git(
                &world.clone,
                &["clone", "--quiet", "--bare", ".", "repo.git"],
            );
        }
        "docs/skills.md" => {
            world.write_file(
                "clone/skills/name/SKILL.md",
                "---\nname: name\ndescription: A skill.\n---\n",
            );
            world.commit_and_push();
        }
        _ => {}
    }
    world
}

/// Returns the text that must mention each flag of the command in `words`: its `--help`, or a
/// script's source. Returns `None` if the words are not one of our commands.
fn usage_text(world: &World, words: &[&str]) -> Option<String> {
    let help = |subcommand: &[&str]| {
        let output = world.command(subcommand).arg("--help").output().unwrap();
        Some(world.check_output(output).stdout)
    };
    match *words {
        ["python3", script, ..] if script.ends_with(".py") => {
            Some(std::fs::read_to_string(Path::new(PROJECT_ROOT).join(script)).unwrap())
        }
        // With `=` as its second word, the code is a setting such as `skills = [...]`.
        [
            "patchproof",
            group @ ("runs" | "skills" | "hook"),
            command,
            ..,
        ]
        | [group @ ("runs" | "skills" | "hook"), command, ..]
            if command != "=" =>
        {
            help(&[group, command])
        }
        ["patchproof", command, ..] => help(&[command]),
        [command, ..] if SUBCOMMANDS.contains(&command) => help(&[command]),
        _ => None,
    }
}

#[test]
fn every_pages_commands_succeed() {
    let mut pages = read_all_pages();
    pages.retain(|page| !page.shell_lines.is_empty());
    pages.retain(|page| {
        !PAGES_RUN_ELSEWHERE
            .iter()
            .any(|name| page.path.ends_with(name))
    });
    assert!(!pages.is_empty(), "no page has a command");

    for page in pages {
        let world = world_for(page.name());
        run_page_commands(&world, page.name(), &world.clone, |_, _| false);
    }
}

#[test]
fn every_command_and_flag_that_is_named_exists() {
    let world = World::new();
    let mut flag_count = 0;

    for page in read_all_pages() {
        for code in page.code_spans.iter().chain(&page.shell_lines) {
            let words: Vec<&str> = code.split([' ', '[', ']']).collect();
            let Some(usage) = usage_text(&world, &words) else {
                continue;
            };

            // An unknown command prints no help.
            assert!(!usage.is_empty(), "{}: {code}", page.name());
            for flag in words.iter().filter(|word| word.starts_with("--")) {
                assert_has(&usage, flag);
                flag_count += 1;
            }
        }
    }

    assert!(flag_count > 0, "no page names a flag");
}

#[test]
fn every_link_leads_somewhere() {
    for page in read_all_pages() {
        let local_links = page
            .links
            .iter()
            .filter(|link| !link.starts_with("https://"));
        for link in local_links {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.path.clone()
            } else {
                page.path.with_file_name(file)
            };

            assert!(target.exists(), "{}: {link} names no file", page.name());
            if !anchor.is_empty() {
                let anchors = Page::read(&target).anchors;
                assert!(
                    anchors.contains(anchor),
                    "{}: {link} names no heading",
                    page.name()
                );
            }
        }
    }
}

#[test]
fn the_readme_links_to_every_page() {
    let pages = read_all_pages();
    let (readme, docs) = pages.split_first().unwrap();

    for page in docs {
        let is_linked = readme.links.iter().any(|link| link == page.name());
        assert!(is_linked, "the README lacks {}", page.name());
    }
}

#[test]
fn the_package_holds_every_embedded_file() {
    let packaged_files = stdout_of(
        Command::new(env!("CARGO"))
            .args(["package", "--list", "--allow-dirty", "--offline"])
            .current_dir(PROJECT_ROOT),
    );
    // The templates link to other folders, so follow symbolic links.
    let embedded_files = stdout_of(
        Command::new("find")
            .arg("-L")
            .args(EMBEDDED_FOLDERS)
            .args(["-type", "f"])
            .current_dir(PROJECT_ROOT),
    );

    for file in embedded_files
        .lines()
        .filter(|file| !file.contains("__pycache__"))
    {
        let is_packaged = packaged_files.lines().any(|line| line == file);
        assert!(is_packaged, "`include` in Cargo.toml leaves out {file}");
    }
}
