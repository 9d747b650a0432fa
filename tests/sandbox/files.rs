//! Checks that a command gets none of the host's files, variables and credentials.

use std::process::Command;

use crate::support::github::TOKEN;
use crate::support::machine::files_under;
use crate::support::model::MODEL_API_KEY;
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks, on_every_backend};

on_every_backend! {
    fn the_environment_is_built_from_nothing(backend) {
        let mut world = World::new().with_sandbox(backend);
        world.set_variable("SOME_SECRET", "canary-variable");
        world.set_variable("PIP_INDEX_URL", "http://me:canary-mirror@127.0.0.1:1/");

        let output = world.run_in_sandbox(
            "env; cat /proc/*/environ .git/config; git remote -v; echo \"home=[$(ls -A ~)]\"",
        );

        assert_has(&output, "home=[]");
        assert_lacks(&output, "canary");
        // A credential that reached the command would come back redacted.
        assert_lacks(&output, "[redacted]");
        assert_lacks(&output, "github");

        // What ordinary programs need is still there.
        let output = world.run_in_sandbox(
            "getent hosts localhost && awk 'BEGIN { print 6 * 7 }' \
             && touch /dev/shm/pp$$ && rm /dev/shm/pp$$",
        );

        assert!(output.starts_with("exit status 0"), "{output}");
        assert!(output.ends_with("42"), "{output}");
    }

    fn the_hosts_files_cannot_be_read_or_written(backend) {
        let world = World::new().with_sandbox(backend);
        let canaries = ["home/.netrc", "clone/.env", "patchproof-home/notes", "tmp/other"]
            .map(|path| world.write_file(path, "canary-file"));
        let root = world.root.display();
        let mut line = format!(
            "cat /etc/shadow {root}/clone/.git/config \
             {root}/patchproof-home/cache/repositories/*/git/HEAD ../git.key; "
        );
        for canary in canaries.iter().map(|path| path.display()) {
            line += &format!(
                "cat {canary}; ln {canary} hard; cat hard; \
                 echo x > {canary}; truncate -s0 {canary}; rm {canary}; "
            );
        }
        line += &format!(
            "touch {root}/home/planted {root}/patchproof-home/cache/plugins/planted ../planted; echo end"
        );

        let output = world.run_in_sandbox(&line);

        assert!(output.ends_with("end"), "{output}");
        for file_contents in ["canary-file", "root:", "[remote", "ref: "] {
            assert_lacks(&output, file_contents);
        }
        for canary in &canaries {
            assert_eq!(std::fs::read(canary).unwrap(), b"canary-file");
        }
        let host_files = files_under(&world.root);
        assert!(!host_files.keys().any(|path| path.ends_with("planted")));
        // The plugin cache is behind a symbolic link, which `files_under` does not follow.
        assert!(!world.root.join("patchproof-home/cache/plugins/planted").exists());
    }

    fn the_toolchain_is_read_only_and_comes_without_the_rest_of_the_home_folder(backend) {
        let world = World::new().with_sandbox(backend);
        let tool = world.write_file("home/.pyenv/versions/tool", "toolchain-file");
        let tool = tool.display();
        let canary = world.write_file("home/.config/pip/pip.conf", "# canary-file");
        let canary = canary.display();

        let output = world.run_in_sandbox(&format!(
            "echo x > {tool}; cat {tool} {canary}; touch $VIRTUAL_ENV/planted; ls $VIRTUAL_ENV"
        ));

        // A container has its image's toolchain in place of the host's.
        let has_host_toolchain = backend != "container";
        assert_eq!(
            output.contains("toolchain-file"),
            has_host_toolchain,
            "{output}"
        );
        assert_has(&output, "\npyvenv.cfg");
        assert_lacks(&output, "canary-file");
        assert_lacks(&output, "\nplanted");
    }

    fn an_inherited_file_descriptor_is_withheld(backend) {
        let world = World::new().with_sandbox(backend);
        let canary = world.write_file("canary", "canary-file");
        let script = vec![Answer::Calls(vec![shell("cat <&7")]), plan(&["a"])];
        let patchproof = world.local_command(script);
        // This shell opens the canary as descriptor 7, and then becomes Patchproof.
        let mut wrapper = Command::new("sh");
        wrapper
            .args(["-c", "exec 7<\"$0\"; exec \"$@\" --dry-run"])
            .arg(canary)
            .arg(patchproof.get_program())
            .args(patchproof.get_args())
            .env_clear()
            .envs(&world.variables)
            .current_dir(&world.root);

        let ran = world.check_output(wrapper.output().unwrap());

        ran.assert_status("planned", 0);
        assert_has(&world.model.tool_results()[0], "Bad file descriptor");
    }

    fn credentials_are_in_no_prompt_file_or_pull_request(backend) {
        let world = World::with_files(&[("notes.txt", "nothing")]).with_sandbox(backend);
        world.github.state().issue["body"] = format!("It fails with {TOKEN} and {MODEL_API_KEY}.").into();
        world.github.state().issue["title"] = format!("It fails with {TOKEN}").into();

        let ran = world.run_issue(good_fix(), &["-v"]);

        ran.assert_status("verified", 0);
        assert_lacks(&ran.stderr, "\u{1b}[");
        assert_lacks(&world.github.only_pull().to_string(), "canary");
        assert_has(
            &world.model.prompt(0),
            "It fails with [redacted] and [redacted].",
        );
        let mut texts = vec![
            world.github.only_pull().to_string(),
            format!("{:?}", world.model.requests()),
        ];
        for contents in files_under(&world.root.join("patchproof-home")).values() {
            texts.push(String::from_utf8_lossy(contents).into_owned());
        }
        for text in &texts {
            assert_lacks(text, TOKEN);
            assert_lacks(text, MODEL_API_KEY);
        }
    }
}
