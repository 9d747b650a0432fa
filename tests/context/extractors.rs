//! Tests of each language's extractor and grammar, through the tools that show them to the model.

use serde_json::json;

use crate::support::{World, assert_has, assert_has_all, assert_lacks};

/// A file's path and its text.
type File = (&'static str, &'static str);

/// A project in which the method `Cart.total` calls the function `round_up` from another file.
struct CartProject {
    /// This file defines the method, with the comment "Adds it all up".
    cart: File,
    /// This file defines the function.
    money: File,
    /// This file tests the method.
    test: File,
    other_files: &'static [File],
    /// This is how the language spells the function's name.
    function: &'static str,
    /// This is how the language spells the method's name.
    method: &'static str,
    /// The first prompt must state these facts about the project.
    expected_facts: &'static [&'static str],
}

/// Checks the outline, the imports, the symbols, structural search and the first prompt.
fn assert_is_understood(project: &CartProject) {
    let CartProject {
        function, method, ..
    } = project;
    let cart_path = project.cart.0;
    let money_path = project.money.0;
    let test_path = project.test.0;

    let mut files = vec![project.cart, project.money, project.test];
    files.extend(project.other_files);
    // Reading code needs no toolchain, so the project's tests are a command that does nothing.
    files.push(("patchproof.toml", "runner = 'command'\ntest = 'true'"));
    let world = World::with_files(&files);
    world.write_file("issue.md", "The cart's total is wrong");
    let search = json!({"pattern": format!("{function}($A, $$$)"), "path": cart_path});

    let (tool_results, run) = world.run_tool_calls(vec![
        ("outline_file", json!({"path": cart_path})),
        ("find_symbol", json!({"name": function})),
        ("find_symbol", json!({"name": method})),
        ("search_structure", search),
    ]);

    assert_lacks(&run.stderr, "warning: the plugin");
    let [outline, function_info, method_info, matches] = tool_results.as_slice() else {
        panic!("expected four results: {tool_results:#?}");
    };
    let imports_line = outline.lines().nth(1).unwrap();
    assert_has(imports_line, money_path);
    assert_has(function_info, &format!("is defined in {money_path}"));
    assert_has(function_info, &format!("Used in:\n{cart_path}\n"));
    assert_has(function_info, &format!("{method}] "));
    assert_has(method_info, &format!("{method} is defined in {cart_path}"));
    assert_has(method_info, "Adds it all up");
    assert_has(matches, &format!("{function}("));

    let prompt = world.model.prompt(0);
    assert_has_all(&prompt, project.expected_facts);
    let (_, existing_tests) = prompt.split_once("Existing tests").unwrap();
    assert_has(existing_tests, &format!("<code path=\"{test_path}\">"));
}

#[test]
fn python_is_understood() {
    assert_is_understood(&CartProject {
        cart: (
            "shop/cart.py",
            concat!(
                "from .money import round_up\n\n",
                "class Cart:\n",
                "    # Adds it all up.\n",
                "    @property\n",
                "    def total(self):\n",
                "        return round_up(self.sum, 2)\n",
            ),
        ),
        money: ("shop/money.py", "def round_up(n, places):\n    return n\n"),
        test: (
            "tests/test_cart.py",
            concat!(
                "import unittest\n",
                "class T(unittest.TestCase):\n",
                "    def test_total(self):\n",
                "        pass\n",
            ),
        ),
        other_files: &[
            ("shop/__main__.py", "print(1)\n"),
            (
                "setup.cfg",
                "[options]\npython_requires = >=3.8\ninstall_requires = Flask\n[flake8]\n",
            ),
        ],
        function: "round_up",
        method: "Cart.total",
        expected_facts: &[
            "language version: python_requires = >=3.8",
            "frameworks: Flask",
            "entry points: shop/__main__.py",
            "tests: 2 in tests/",
            "checked by flake8",
        ],
    });
}

#[test]
fn typescript_tsx_and_javascript_are_understood() {
    assert_is_understood(&CartProject {
        cart: (
            "src/cart.tsx",
            concat!(
                "import { roundUp } from './money.js';\n",
                "export class Cart {\n",
                "  /** Adds it all up. */\n",
                "  total(): JSX.Element { return <b>{roundUp(1, 2)}</b>; }\n",
                "}\n",
            ),
        ),
        money: (
            "src/money.ts",
            "export const roundUp = <T,>(n: T, places: number) => n;\n",
        ),
        test: (
            "src/cart.test.js",
            "describe('cart', () => {\n  it('has a total', () => {});\n});\n",
        ),
        other_files: &[(
            "package.json",
            r#"{"type": "module", "dependencies": {"react": "18"}}"#,
        )],
        function: "roundUp",
        method: "Cart.total",
        expected_facts: &["frameworks: React", "ES modules"],
    });
}

#[test]
fn go_is_understood() {
    assert_is_understood(&CartProject {
        cart: (
            "cart.go",
            concat!(
                "package shop\n\n",
                "import . \"example.org/shop/money\"\n\n",
                "type Cart struct{}\n\n",
                "// Adds it all up.\n",
                "func (c *Cart) Total() int {\n",
                "\treturn RoundUp(1, 2)\n",
                "}\n",
            ),
        ),
        money: (
            "money/round.go",
            "package money\n\nfunc RoundUp(n, places int) int { return n }\n",
        ),
        test: (
            "cart_test.go",
            "package shop\n\nfunc TestTotal(t *testing.T) {}\n",
        ),
        other_files: &[(
            "go.mod",
            concat!(
                "module example.org/shop\n\n",
                "go 1.21\n\n",
                "require github.com/gin-gonic/gin v1.0.0\n",
            ),
        )],
        function: "RoundUp",
        method: "Cart.Total",
        expected_facts: &["language version: go 1.21", "frameworks: Gin"],
    });
}

#[test]
fn rust_is_understood_with_its_tests_in_the_source_file() {
    const CART_WITH_TEST: File = (
        "src/cart.rs",
        concat!(
            "use crate::money::round_up;\n\n",
            "impl<T> Cart<T> {\n",
            "    /// Adds it all up.\n",
            "    pub fn total(&self) -> u32 {\n",
            "        round_up(1, 2)\n",
            "    }\n",
            "}\n\n",
            "#[cfg(test)]\n",
            "mod tests {\n",
            "    #[test]\n",
            "    #[should_panic]\n",
            "    fn has_a_total() {}\n",
            "}\n",
        ),
    );
    assert_is_understood(&CartProject {
        cart: CART_WITH_TEST,
        money: (
            "src/money.rs",
            "pub fn round_up(n: u32, _: u8) -> u32 { n }\n",
        ),
        test: CART_WITH_TEST,
        other_files: &[
            ("src/lib.rs", "mod cart;\n"),
            ("Cargo.toml", "edition = \"2021\"\n"),
        ],
        function: "round_up",
        method: "Cart.total",
        expected_facts: &["entry points: src/lib.rs"],
    });
}

#[test]
fn java_is_understood() {
    assert_is_understood(&CartProject {
        cart: (
            "src/main/java/shop/Cart.java",
            concat!(
                "import static shop.util.Money.roundUp;\n",
                "class Cart {\n",
                "  /** Adds it all up. */\n",
                "  int total() { return roundUp(1, 2); }\n",
                "}\n",
            ),
        ),
        money: (
            "src/main/java/shop/util/Money.java",
            concat!(
                "class Money {\n",
                "  static int roundUp(int n, int places) { return n; }\n",
                "}\n",
            ),
        ),
        test: (
            "src/test/java/shop/CartTest.java",
            "class CartTest {\n  @Test void hasATotal() {}\n}\n",
        ),
        other_files: &[("pom.xml", "<groupId>org.springframework.boot</groupId>")],
        function: "roundUp",
        method: "Cart.total",
        expected_facts: &["frameworks: Spring"],
    });
}

#[test]
fn ruby_is_understood() {
    assert_is_understood(&CartProject {
        cart: (
            "lib/cart.rb",
            concat!(
                "require_relative 'money'\n",
                "class Cart\n",
                "  # Adds it all up.\n",
                "  def total\n",
                "    round_up(1, 2)\n",
                "  end\n",
                "end\n",
            ),
        ),
        money: ("lib/money.rb", "def round_up(n, places)\n  n\nend\n"),
        test: (
            "spec/cart_spec.rb",
            "describe Cart do\n  it 'has a total' do\n  end\nend\n",
        ),
        other_files: &[("Gemfile", "gem 'rails'\n")],
        function: "round_up",
        method: "Cart.total",
        expected_facts: &["frameworks: Rails"],
    });
}

#[test]
fn php_is_understood() {
    assert_is_understood(&CartProject {
        cart: (
            "src/Cart.php",
            concat!(
                "<?php\n",
                "use Shop\\Util\\Money;\n",
                "class Cart {\n",
                "  /** Adds it all up. */\n",
                "  function total() { return round_up($this->sum, 2); }\n",
                "}\n",
            ),
        ),
        money: (
            "src/Util/Money.php",
            "<?php\nfunction round_up($n, $places) { return $n; }\n",
        ),
        test: (
            "tests/CartTest.php",
            "<?php\nclass CartTest {\n  function testTotal() {}\n}\n",
        ),
        other_files: &[(
            "composer.json",
            r#"{"require": {"laravel/framework": "11"}}"#,
        )],
        function: "round_up",
        method: "Cart.total",
        expected_facts: &["frameworks: Laravel"],
    });
}

#[test]
fn cpp_and_c_are_understood() {
    assert_is_understood(&CartProject {
        cart: (
            "src/cart.cc",
            concat!(
                "#include \"money.h\"\n\n",
                "// Adds it all up.\n",
                "int Cart::total() const {\n",
                "  return round_up(1, 2);\n",
                "}\n",
            ),
        ),
        money: (
            "src/money.c",
            "int round_up(int n, int places) { return n; }\n",
        ),
        test: ("test/cart_test.cc", "TEST(Cart, has_a_total) {\n}\n"),
        other_files: &[("CMakeLists.txt", "find_package(GTest)\n")],
        function: "round_up",
        method: "Cart.total",
        expected_facts: &["frameworks: GoogleTest"],
    });
}

struct OutlineCase {
    path: &'static str,
    source: &'static str,
    /// This is what `outline_file` prints after its heading.
    outline: &'static str,
}

const OUTLINE_CASES: [OutlineCase; 5] = [
    OutlineCase {
        path: "pkg/use.py",
        source: "import json\nfrom . import one\nfrom .sub import thing\n",
        outline: "imports pkg/one.py pkg/sub/__init__.py",
    },
    OutlineCase {
        path: "top.js",
        source: "import u from './utils';\nimport './helper';\n",
        outline: "imports utils/index.js",
    },
    OutlineCase {
        path: "button.js",
        source: concat!(
            "class A {\n",
            "  onClick = () => {};\n",
            "}\n",
            "const Button = wrap(() => {\n",
            "  const inner = 1;\n",
            "});\n",
        ),
        outline: concat!(
            "1-3\tclass A {\n",
            "2-2\t  onClick = () => {};\n",
            "4-6\tconst Button = wrap(() => {",
        ),
    },
    OutlineCase {
        path: "A.java",
        source: "class A {\n  @Key int a;\n  @Key int b;\n}\n",
        outline: "1-4\tclass A {\n2-2\t  @Key int a;\n3-3\t  @Key int b;",
    },
    OutlineCase {
        path: "node.c",
        source: "typedef struct node {\n} node;\nint sizes[] = {1};\n",
        outline: "1-2\t} node;\n3-3\tint sizes[] = {1};",
    },
];

#[test]
fn everyday_forms_are_outlined_and_their_imports_resolved() {
    let imported_paths = ["pkg/one.py", "pkg/sub/__init__.py", "utils/index.js"];
    // A careless resolver would take these for imports too.
    let decoy_paths = ["pkg/two.py", "pkg/ser/json.py", "other/helper.js"];
    let mut files = vec![("deep.cc", "void ns::Foo::bar() {}\n")];
    files.extend(imported_paths.map(|path| (path, "\n")));
    files.extend(decoy_paths.map(|path| (path, "\n")));
    let mut calls = Vec::new();
    for case in OUTLINE_CASES {
        files.push((case.path, case.source));
        calls.push(("outline_file", json!({"path": case.path})));
    }
    calls.push(("find_symbol", json!({"name": "Foo::bar"})));

    let (tool_results, _) = World::with_files(&files).run_tool_calls(calls);

    for (tool_result, case) in tool_results.iter().zip(OUTLINE_CASES) {
        let (_heading, outline) = tool_result.split_once('\n').unwrap();
        assert_eq!(outline, case.outline, "{}", case.path);
    }
    let symbol_info = &tool_results[OUTLINE_CASES.len()];
    assert_has(symbol_info, "Foo.bar is defined in deep.cc");
}
