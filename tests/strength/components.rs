//! Tests what each built-in component mutates and which literals it calls compared. `skills check`
//! shows both without running any test.

use std::fs;
use std::path::Path;

use crate::support::World;
use crate::support::machine::PROJECT_ROOT;

/// Checks the extractor for `language` on one file, and compares the details of the two checks.
#[track_caller]
fn assert_finds(language: &str, file: (&str, &str), mutations: &[&str], compared: &str) {
    let world = World::new();
    let folder = format!("{language}-context");
    for name in ["SKILL.md", "skill.toml", "plugin.wasm"] {
        let original = Path::new(PROJECT_ROOT)
            .join("skills")
            .join(&folder)
            .join(name);
        world.write_file(&format!("{folder}/{name}"), fs::read(original).unwrap());
    }
    let (name, source) = file;
    world.write_file(&format!("{folder}/samples/one/project/{name}"), source);

    let ran = world.run(&["skills", "check", &folder]);

    let checks = ran.json["checks"].as_array().expect(&ran.stdout);
    let detail = |name: &str| {
        let check = checks.iter().find(|check| check["name"] == name);
        check.expect(&ran.stdout)["detail"].as_str().unwrap()
    };
    assert_eq!(
        [detail("mutations"), detail("literals")],
        [&mutations.join(", "), compared]
    );
    assert_eq!(ran.exit_code, 0, "{}", ran.stdout);
}

#[test]
fn python() {
    let source = r#"def f(a, row):
    if TYPE_CHECKING:
        a += 5
    if a > 9:
        log.info("big %s", a + 1)
    b = a
    a = g(a)
    c = a not in ["x", -3.5]
    d = row["key"] == "v" + b
    e = not "y" != b
    match a:
        case "m" | 0x10:
            assert a < 3
    return None
"#;
    let mutations = [
        "8: not in → in",
        "9: == → !=",
        "10: != → ==",
        "10: not  → ",
        "7: a = g(a) → pass",
    ];
    let compared = r#"compared: ["x", -3.5] "x" -3.5 "y" "m" 0x10"#;
    assert_finds("python", ("a.py", source), &mutations, compared);
}

#[test]
fn typescript() {
    let source = r#"function f(a: 1 | 2, b: string) {
  console.log(a + 1);
  if (typeof b === "string") throw new Error(b + a);
  switch (b) { case "x": }
  const c = ["y", "z"].includes(b) && a <= 7;
}
"#;
    let mutations = [
        "5: && → ||",
        "5: <= → <",
        r#"3: typeof b === "string" → false"#,
        "3: === → !==",
        "5: 7 → 8",
        "3: throw new Error(b + a); → ;",
    ];
    let compared = r#"compared: "x" ["y", "z"] "y" "z""#;
    assert_finds("javascript", ("a.ts", source), &mutations, compared);
}

#[test]
fn go() {
    let source = r#"package a

func f(a int, b string) error {
	log.Printf("%d", a+1)
	if b == "x" {
		return fmt.Errorf("%d", a+1)
	}
	c := slices.Contains([]string{"y"}, b)
	d := strings.Contains(b, "z")
}
"#;
    let mutations = [
        r#"5: b == "x" → false && (b == "x")"#,
        "5: == → !=",
        r#"6: return fmt.Errorf("%d", a+1) → {}"#,
    ];
    let compared = r#"compared: "x" "y""#;
    assert_finds("go", ("a.go", source), &mutations, compared);
}

#[test]
fn rust() {
    let source = r#"fn f(a: u8, b: Option<&str>) {
    debug!("{}", a + 1);
    if a >= 7 {
        g(b.expect(h(true)));
    }
    let c = match b { Some("x") | None => !d, _ => matches!(a, 8 | 9) };
    let e = matches!(a, 3..=5) == (b == Some("y"));
}

#[cfg(windows)]
fn g() -> u8 { 1 + 2 }

#[cfg(test)]
mod tests {
    fn h() -> bool { true }
}
"#;
    let mutations = [
        "3: >= → >",
        "3: a >= 7 → false",
        "7: == → !=",
        "7: == → !=",
        "6: ! → ",
        "3: 7 → 8",
        "4: g(b.expect(h(true))); → {}",
    ];
    let compared = r#"compared: "x" 8 9 "y""#;
    assert_finds("rust", ("a.rs", source), &mutations, compared);
}

#[test]
fn java() {
    let source = r#"class A {
    void f(int a, String b) {
        LOG.error("a" + (a + 1));
        if (a < 7) {
            throw new IllegalStateException(b + a);
        }
        boolean c = "x".equals(b), d = b.equals("y"), e = Set.of("z").contains(b);
        switch (b) { case "w": }
        boolean g = row.get("key").equals(b);
    }
}
"#;
    let mutations = [
        "4: < → <=",
        "4: a < 7 → false",
        "4: 7 → 8",
        "5: throw new IllegalStateException(b + a); → ;",
    ];
    let compared = r#"compared: "x" "y" "z" "w""#;
    assert_finds("java", ("A.java", source), &mutations, compared);
}
