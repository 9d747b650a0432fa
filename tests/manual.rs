//! The README and docs/: their commands run, their flags exist, and their links lead somewhere.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::support::machine::{PROJECT, files_under, git, output};
use crate::support::script::always_fixes;
use crate::support::served::Served;
use crate::support::{World, assert_has};

/// Lines that build Patchproof, run this suite or need a data set. Their files and flags are still checked.
const NOT_RUN: [&str; 6] = [
    "cargo ",
    "rustup ",
    "scripts/",
    "python3 benchmarks/",
    "export ",
    "git tag ",
];
/// Each has a test that calls [`follow`].
const FOLLOWED_ELSEWHERE: [&str; 2] = ["plugins.md", "fleet.md"];

#[derive(Default)]
struct Page {
    path: PathBuf,
    shell_lines: Vec<String>,
    code_spans: Vec<String>,
    links: Vec<String>,
    anchors: BTreeSet<String>,
}

fn read(path: &Path) -> Page {
    let (text, mut page) = (
        std::fs::read_to_string(path).unwrap(),
        Page {
            path: path.into(),
            ..Page::default()
        },
    );
    let (mut in_shell, mut words) = (false, String::new());
    for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                in_shell = &*language == "sh"
            }
            Event::End(TagEnd::CodeBlock) => in_shell = false,
            Event::Text(lines) if in_shell => {
                page.shell_lines.extend(lines.lines().map(String::from))
            }
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                page.links.push(dest_url.into_string())
            }
            Event::Start(Tag::Heading { .. }) => words.clear(),
            Event::End(TagEnd::Heading(_)) => {
                words.retain(|c| c.is_alphanumeric() || " -".contains(c));
                page.anchors.insert(words.to_lowercase().replace(' ', "-"));
            }
            Event::Text(text) => words += &text,
            Event::Code(code) => {
                words += &code;
                page.code_spans.push(code.into_string());
            }
            _ => {}
        }
    }
    page
}

fn pages() -> Vec<Page> {
    let docs = files_under(&Path::new(PROJECT).join("docs")).into_keys();
    let docs = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    [Path::new(PROJECT).join("README.md")]
        .into_iter()
        .chain(docs)
        .map(|path| read(&path))
        .collect()
}

/// Runs a page's shell lines in `folder`, as they are written but for the repository's name and the server's port.
/// `other` may take a line over. Every line must succeed.
pub fn follow(
    world: &World,
    page: &str,
    folder: &Path,
    mut other: impl FnMut(&str, &Path) -> bool,
) {
    let (mut folder, mut server) = (folder.to_owned(), None::<Served>);
    let own = Path::new(env!("CARGO_BIN_EXE_patchproof"))
        .parent()
        .unwrap();
    for line in read(&Path::new(PROJECT).join(page)).shell_lines {
        let line = line
            .split("  #")
            .next()
            .unwrap()
            .trim()
            .replace("owner/repo", "octo/calc");
        if NOT_RUN.iter().any(|start| line.starts_with(start)) || other(&line, &folder) {
            continue;
        } else if let Some(place) = line.strip_prefix("cd ") {
            folder.push(place);
        } else if line == "patchproof serve" {
            server = Some(Served::start(world, &[]));
        } else {
            let line = line.replace(
                "localhost:8000",
                server.as_ref().map_or("", |server| &server.url),
            );
            let mut shell = Command::new("bash");
            shell
                .args(["-c", &line.replace("curl ", "curl --fail ")])
                .current_dir(&folder)
                .env_clear();
            shell.envs(&world.variables).env(
                "PATH",
                format!("{}:{}", own.display(), world.variables["PATH"]),
            );
            let ran = world.finish(shell.output().unwrap());
            assert_eq!(ran.code, 0, "{page}: {line}\n{}{}", ran.stderr, ran.stdout);
        }
    }
}

/// Has all that the page's commands name.
fn world_for(page: &str) -> World {
    if page == "docs/github.md" {
        let world = crate::follow_up::reviewed_world();
        world.model.script(crate::follow_up::note("the sum"));
        return world;
    }
    let world = World::new();
    world.model.think(always_fixes);
    world.put("clone/bug.md", "add() subtracts!");
    match page {
        "docs/evaluating.md" => drop(world.put(
            "clone/instances.jsonl",
            crate::eval::instance(&world).to_string(),
        )),
        "docs/getting-started.md" => drop(world.put("clone/.git/info/exclude", "bug.md")),
        "docs/locating.md" => {
            world.git(&["tag", "v2.1"]);
            git(
                &world.clone,
                &["clone", "--quiet", "--bare", ".", "repo.git"],
            );
        }
        "docs/skills.md" => {
            world.put(
                "clone/skills/name/SKILL.md",
                "---\nname: name\ndescription: A skill.\n---\n",
            );
            world.publish();
        }
        _ => {}
    }
    world
}

#[test]
fn every_pages_commands_succeed() {
    for page in pages().iter().filter(|page| {
        !FOLLOWED_ELSEWHERE
            .iter()
            .any(|name| page.path.ends_with(name))
    }) {
        let name = page.path.strip_prefix(PROJECT).unwrap().to_str().unwrap();
        if !page.shell_lines.is_empty() {
            let world = world_for(name);
            follow(&world, name, &world.clone, |_, _| false);
        }
    }
}

#[test]
fn every_command_and_flag_that_is_named_exists() {
    let world = World::new();
    let help = |words: &[&str]| world.finish(world.command(words).arg("--help").output().unwrap());
    let commands = [
        "run",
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
    let is_flag = |word: &&str| word.starts_with("--");
    for page in pages() {
        for code in page.code_spans.iter().chain(&page.shell_lines) {
            let words: Vec<&str> = code.split([' ', '[', ']']).collect();
            let described = match words[..] {
                ["python3", script, ..] if script.ends_with(".py") => {
                    std::fs::read_to_string(Path::new(PROJECT).join(script)).unwrap()
                }
                ["patchproof", group @ ("runs" | "skills"), command, ..]
                | [group @ ("runs" | "skills"), command, ..]
                    if command != "=" =>
                {
                    help(&[group, command]).stdout
                }
                ["patchproof", command, ..] => help(&[command]).stdout,
                [command, ..] if commands.contains(&command) => help(&[command]).stdout,
                _ => continue,
            };
            assert!(!described.is_empty(), "{}: {code}", page.path.display());
            words
                .into_iter()
                .filter(is_flag)
                .for_each(|flag| assert_has(&described, flag));
        }
    }
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let pages = pages();
    for page in &pages {
        for link in page
            .links
            .iter()
            .filter(|link| !link.starts_with("https://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.path.clone()
            } else {
                page.path.with_file_name(file)
            };
            let leads =
                target.exists() && (anchor.is_empty() || read(&target).anchors.contains(anchor));
            assert!(leads, "{}: {link}", page.path.display());
        }
    }
    for page in &pages[1..] {
        let link = page
            .path
            .strip_prefix(PROJECT)
            .unwrap()
            .display()
            .to_string();
        assert!(pages[0].links.contains(&link), "the README lacks {link}");
    }
}

#[test]
fn the_package_holds_every_embedded_file() {
    let mut cargo = Command::new(env!("CARGO"));
    let listed = output(
        cargo
            .args(["package", "--list", "--allow-dirty", "--offline"])
            .current_dir(PROJECT),
    );
    let mut find = Command::new("find");
    find.args([
        "-L",
        "runtime",
        "prompts",
        "skills",
        "dashboard",
        "templates",
        "wit",
        "examples/demo",
        "-type",
        "f",
    ]);
    for file in output(find.current_dir(PROJECT))
        .lines()
        .filter(|file| !file.contains("__pycache__"))
    {
        assert!(
            listed.lines().any(|line| line == file),
            "`include` in Cargo.toml leaves out {file}"
        );
    }
}
