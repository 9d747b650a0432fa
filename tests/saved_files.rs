//! Tests the files that people write by hand, with the encodings, line ends, capitals and typing
//! mistakes that they are really saved with.

use crate::support::script::*;
use crate::support::{CommandResult, World, assert_has};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// One file of each kind, as its path and its text. Some names and keys are in an unusual case.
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

fn plain_utf8(text: &str) -> Vec<u8> {
    text.into()
}

fn utf8_with_mark_and_crlf(text: &str) -> Vec<u8> {
    format!("{BYTE_ORDER_MARK}{}", text.replace('\n', "\r\n")).into()
}

fn utf16_le_with_mark_and_crlf(text: &str) -> Vec<u8> {
    let text = format!("{BYTE_ORDER_MARK}{}", text.replace('\n', "\r\n"));
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn utf16_be_with_no_mark_and_cr(text: &str) -> Vec<u8> {
    let text = text.replace('\n', "\r");
    text.encode_utf16().flat_map(u16::to_be_bytes).collect()
}

fn commit_and_dry_run(world: &World) -> CommandResult {
    world.commit();
    let mut command = world.local_command(vec![plan(&["a"])]);
    world.check_output(command.arg("--dry-run").output().unwrap())
}

#[test]
fn every_encoding_and_line_end_gives_the_same_run() {
    let mut world = World::new();
    // The model's name must come from the `.env` file.
    world.variables.remove("LLM_MODEL");

    for encode in [
        plain_utf8,
        utf8_with_mark_and_crlf,
        utf16_le_with_mark_and_crlf,
        utf16_be_with_no_mark_and_cr,
    ] {
        for (path, text) in FILES {
            world.write_file(path, encode(text));
        }

        commit_and_dry_run(&world).assert_status("planned", 0);

        assert_eq!(world.model.requests()[0]["model"], "saved");
        let prompt = world.model.prompt(0);
        assert_has(&prompt, "# Café adds wrongly\n\nSee below.");
        assert_has(&prompt, "by the command `check-it`");
        assert_has(&prompt, "framework: Crème");
        assert_has(&prompt, "tips: Naïve tips");
    }
}

#[test]
fn a_mistake_is_reported_with_its_file_its_line_and_a_suggestion() {
    struct Case<'a> {
        path: &'a str,
        contents: &'a [u8],
        /// The exit status, which is 0 if the mistake gets only a warning.
        code: i32,
        message: &'a str,
    }
    let over_one_mib = vec![b'#'; (1 << 20) + 1];
    let cases = [
        Case {
            path: "clone/patchproof.toml",
            contents: b"\n\nmax_retrys = 1",
            code: 2,
            message: "patchproof.toml: line 3: unknown field `max_retrys`; \
                      did you mean `max_retries`?",
        },
        Case {
            path: "clone/patchproof.toml",
            contents: b"\nRunner = 'x'",
            code: 2,
            message: "line 2: unknown field `Runner`; did you mean `runner`?",
        },
        Case {
            path: "clone/patchproof.toml",
            contents: b"[commit]\nsignoff = true",
            code: 2,
            message: "line 2: unknown field `signoff`; did you mean `sign_off`?",
        },
        Case {
            path: "patchproof-home/config.toml",
            contents: b"sandbox = 'landlok'",
            code: 2,
            message: "did you mean `landlock`?",
        },
        Case {
            path: "patchproof-home/config.toml",
            contents: b"[models]\nm = { input = -1 }",
            code: 2,
            message: "line 2: a price is a number from 0 up",
        },
        Case {
            path: "issue.md",
            contents: b"Title\n\ncaf\xe9",
            code: 2,
            message: "issue.md: line 3: it is neither UTF-8 nor UTF-16",
        },
        Case {
            path: "clone/skills.sh",
            contents: b"\ntest_runer: x",
            code: 0,
            message: "skills.sh, line 2: `test_runer` is no setting; did you mean `test_runner`?",
        },
        Case {
            path: ".env",
            contents: b"A=caf\xe9\nANTROPIC_API_KEY=x",
            code: 0,
            message: "line 2: ANTROPIC_API_KEY is not read; did you mean ANTHROPIC_API_KEY?",
        },
        Case {
            path: "issue.md",
            contents: &over_one_mib,
            code: 2,
            message: "issue.md: it is over the limit of 1 MiB",
        },
        Case {
            path: ".env",
            contents: &over_one_mib,
            code: 2,
            message: ".env: it is over the limit of 1 MiB",
        },
        Case {
            path: "clone/skills.sh",
            contents: &over_one_mib,
            code: 2,
            message: "skills.sh: it is over the limit of 1 MiB",
        },
        Case {
            path: "patchproof-home/skills/big/SKILL.md",
            contents: &over_one_mib,
            code: 0,
            message: "SKILL.md: it is over the limit of 1 MiB",
        },
    ];
    let world = World::new();

    for case in cases {
        let file = world.write_file(case.path, case.contents);

        let ran = commit_and_dry_run(&world);

        assert_has(&ran.stderr, case.message);
        assert_eq!(ran.exit_code, case.code, "{}", case.message);

        // The next case starts without this mistake, and with an issue that can be read.
        std::fs::remove_file(file).unwrap();
        world.write_file("issue.md", "Title");
    }

    // A file that never ends is refused too.
    for arguments in [
        vec!["run", "--issue-file", "/dev/zero"],
        vec!["verify", "--patch", "/dev/zero", "--path", "clone"],
    ] {
        let ran = world.run(&arguments);

        ran.assert_status("error", 2);
        assert_has(&ran.reason_and_hint(), "over the limit");
    }
}
