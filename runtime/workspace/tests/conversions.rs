//! Tests that files are converted as git converts them, in both directions.

use std::fs;

use super::clone::TestClone;

const ROOT_ATTRIBUTES: &str = r#"
# *.plain eol=crlf
[attr]windows text eol=crlf
*.crlf eol=crlf
*.auto text=auto eol=crlf
*.macro windows
*.id ident windows
*.wide working-tree-encoding=UTF-16LE-BOM eol=crlf
*.big working-tree-encoding=utf-16be
*.latin working-tree-encoding=ISO-8859-1
/top.plain eol=crlf
deep/*.plain eol=crlf
all/** eol=crlf
"with space.plain" eol=crlf
{a,b}.plain eol=crlf
kept.crlf binary
"#;
const INNER_ATTRIBUTES: &str = "*.crlf !eol\n*.auto -text\ner/*.plain\teol=crlf\r\n";

const FOLDERS: [&str; 4] = ["", "deep/", "deep/er/", "all/of/"];
const NAMES: [&str; 11] = [
    "a.plain",
    "top.plain",
    "with space.plain",
    "a.crlf",
    "kept.crlf",
    "a.auto",
    "a.macro",
    "a.id",
    "a.wide",
    "a.big",
    "a.latin",
];

#[test]
fn files_are_checked_out_and_in_as_git_does_it() {
    for stored in [
        "",
        "café $Id$\nend",
        "mixed\r\nends\n",
        "bi\0nary\n",
        "\x01\n",
    ] {
        let clone = TestClone::after("mkdir -p deep/er all/of");
        let file = |path: &str| clone.path("clone").join(path);
        let paths: Vec<String> = FOLDERS
            .iter()
            .flat_map(|folder| NAMES.map(|name| format!("{folder}{name}")))
            .collect();
        for path in &paths {
            fs::write(file(path), stored).unwrap();
        }
        // The files are committed first, so that git stores them as they are.
        clone.shell("commit");
        fs::write(file(".gitattributes"), ROOT_ATTRIBUTES).unwrap();
        fs::write(file("deep/.gitattributes"), INNER_ATTRIBUTES).unwrap();
        clone.shell(
            "rm -r *.* all deep/*; git add .gitattributes deep/.gitattributes
             git commit --quiet --message=Convert; git checkout-index --all --force",
        );
        let tree = clone.tree_at("HEAD");

        for path in &paths {
            let entry = tree.entry(path).unwrap();
            let conversion = tree.conversion(path.as_ref());

            let checked_out = conversion.check_out(entry.blob, stored.into());

            assert_eq!(checked_out, fs::read(file(path)).unwrap(), "{path}");
            let checked_in = tree.write_checked_out(path.as_ref(), checked_out, entry.mode);
            assert_eq!(checked_in.unwrap(), entry, "{path}");
        }

        // Git stores an edited file in the same way.
        for path in paths.iter().filter(|path| !path.ends_with(".wide")) {
            let edited = fs::read(file(path)).unwrap().repeat(2);
            fs::write(file(path), edited).unwrap();
        }
        clone.shell("commit");
        let edited_tree = clone.tree_at("HEAD");
        for path in paths.iter().filter(|path| !path.ends_with(".wide")) {
            let entry = edited_tree.entry(path).unwrap();
            let edited = fs::read(file(path)).unwrap();

            let checked_in = tree.write_checked_out(path.as_ref(), edited, entry.mode);

            assert_eq!(checked_in.unwrap(), entry, "{path} with {stored:?}");
        }
    }
}
