//! Files as people save them.

use crate::support::script::*;
use crate::support::{Ran, World, assert_has};

const FILES: [(&str, &str); 5] = [
    ("issue.md", "Café adds wrongly\n\nSee below.\n"),
    (
        ".env",
        "# ours\nexport llm_model='local/saved' # quoted\nOTHER=1\n",
    ),
    (
        "clone/Patchproof.toml",
        "# ours\ntest = 'check-it' # quoted\nreport = 'out.xml'\n",
    ),
    (
        "clone/SKILLS.sh",
        "#!/bin/sh\nexport FRAMEWORK=\"Crème\" # quoted\n",
    ),
    (
        "clone/.agents/skills/tips/skill.md",
        "---\nName: tips\nDescription: \"Naïve tips\" \n---\nBody\n",
    ),
];

fn dry_run(world: &World) -> Ran {
    world.commit();
    world.finish(
        world
            .local_command(vec![plan(&["a"])])
            .arg("--dry-run")
            .output()
            .unwrap(),
    )
}

#[test]
fn every_encoding_and_line_end_gives_the_same_run() {
    let mut world = World::new();
    world.variables.remove("LLM_MODEL");
    let ways: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| {
            format!("\u{feff}{}", text.replace('\n', "\r\n"))
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| {
            text.replace('\n', "\r")
                .encode_utf16()
                .flat_map(u16::to_be_bytes)
                .collect()
        },
    ];
    for save in ways {
        FILES
            .iter()
            .for_each(|(path, text)| drop(world.put(path, save(text))));
        dry_run(&world).expect("planned", 0);
        assert_eq!(world.model.requests()[0]["model"], "saved");
        for part in [
            "# Café adds wrongly\n\nSee below.",
            "by the command `check-it`",
            "framework: Crème",
            "tips: Naïve tips",
        ] {
            assert_has(&world.model.prompt(0), part);
        }
    }
}

#[test]
fn a_fault_is_named_with_its_file_its_line_and_a_suggestion() {
    let large = "#".repeat((1 << 20) + 1);
    let files: [(&str, &[u8], i32, &str); 12] = [
        (
            "clone/patchproof.toml",
            b"\n\nmax_retrys = 1",
            2,
            "patchproof.toml: line 3: unknown field `max_retrys`; did you mean `max_retries`?",
        ),
        (
            "clone/patchproof.toml",
            b"\nRunner = 'x'",
            2,
            "line 2: unknown field `Runner`; did you mean `runner`?",
        ),
        (
            "clone/patchproof.toml",
            b"[commit]\nsignoff = true",
            2,
            "line 2: unknown field `signoff`; did you mean `sign_off`?",
        ),
        (
            "own/config.toml",
            b"sandbox = 'landlok'",
            2,
            "did you mean `landlock`?",
        ),
        (
            "own/config.toml",
            b"[models]\nm = { input = -1 }",
            2,
            "line 2: a price is a number from 0 up",
        ),
        (
            "issue.md",
            b"Title\n\ncaf\xe9",
            2,
            "issue.md: line 3: it is neither UTF-8 nor UTF-16",
        ),
        (
            "clone/skills.sh",
            b"\ntest_runer: x",
            0,
            "skills.sh, line 2: `test_runer` is no setting; did you mean `test_runner`?",
        ),
        (
            ".env",
            b"A=caf\xe9\nANTROPIC_API_KEY=x",
            0,
            "line 2: ANTROPIC_API_KEY is not read; did you mean ANTHROPIC_API_KEY?",
        ),
        (
            "issue.md",
            large.as_bytes(),
            2,
            "issue.md: it is over the limit of 1 MiB",
        ),
        (
            ".env",
            large.as_bytes(),
            2,
            ".env: it is over the limit of 1 MiB",
        ),
        (
            "clone/skills.sh",
            large.as_bytes(),
            2,
            "skills.sh: it is over the limit of 1 MiB",
        ),
        (
            "own/skills/big/SKILL.md",
            large.as_bytes(),
            0,
            "SKILL.md: it is over the limit of 1 MiB",
        ),
    ];
    let world = World::new();
    for (path, contents, code, message) in files {
        let file = world.put(path, contents);
        let ran = dry_run(&world);
        assert_has(&ran.stderr, message);
        assert_eq!(ran.code, code, "{message}");
        std::fs::remove_file(file).unwrap();
        world.put("issue.md", "Title");
    }
    for arguments in [
        &["run", "--issue-file", "/dev/zero"][..],
        &["verify", "--patch", "/dev/zero", "--path", "clone"],
    ] {
        assert_has(
            &world.run(arguments).expect("error", 2).complaint(),
            "over the limit",
        );
    }
}
