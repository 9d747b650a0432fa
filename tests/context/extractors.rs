//! Each extractor and its grammar, through the tools that show them to the model.

use serde_json::json;

use crate::support::{World, assert_has, assert_lacks};

/// A project in which `Cart.total` calls `round_up` from another file, and has a test.
struct Sample {
    files: &'static [(&'static str, &'static str)],
    /// The helper's name in this language.
    helper: &'static str,
    method: &'static str,
    facts: &'static [&'static str],
}

impl Sample {
    /// The first file has the class, the second the helper, and the third the test.
    fn check(&self) {
        // No toolchain is needed to read code.
        let world = World::with(
            &[
                self.files,
                &[("patchproof.toml", "runner = 'command'\ntest = 'true'")],
            ]
            .concat(),
        );
        let [cart, helpers, tests] = [0, 1, 2].map(|at| self.files[at].0);
        world.put("issue.md", "The cart's total is wrong");
        let (results, ran) = world.try_calls(vec![
            ("outline_file", json!({"path": cart})),
            ("find_symbol", json!({"name": self.helper})),
            ("find_symbol", json!({"name": self.method})),
            (
                "search_structure",
                json!({"pattern": format!("{}($A, $$$)", self.helper), "path": cart}),
            ),
        ]);
        assert_lacks(&ran.stderr, "warning: the plugin");
        assert_has(results[0].lines().nth(1).unwrap(), helpers);
        assert_has(&results[1], &format!("is defined in {helpers}"));
        assert_has(&results[1], &format!("Used in:\n{cart}\n"));
        assert_has(&results[1], &format!("{}] ", self.method));
        assert_has(
            &results[2],
            &format!("{} is defined in {cart}", self.method),
        );
        assert_has(&results[2], "Adds it all up");
        assert_has(&results[3], &format!("{}(", self.helper));

        let prompt = world.model.prompt(0);
        self.facts.iter().for_each(|fact| assert_has(&prompt, fact));
        assert_has(
            prompt.split_once("Existing tests").unwrap().1,
            &format!("<code path=\"{tests}\">"),
        );
    }
}

#[test]
fn python() {
    Sample {
        files: &[
            ("shop/cart.py", "from .money import round_up\n\nclass Cart:\n    # Adds it all up.\n    @property\n    def total(self):\n        return round_up(self.sum, 2)\n"),
            ("shop/money.py", "def round_up(n, places):\n    return n\n"),
            ("tests/test_cart.py", "import unittest\nclass T(unittest.TestCase):\n    def test_total(self):\n        pass\n"),
            ("shop/__main__.py", "print(1)\n"),
            ("setup.cfg", "[options]\npython_requires = >=3.8\ninstall_requires = Flask\n[flake8]\n"),
        ],
        helper: "round_up",
        method: "Cart.total",
        facts: &["language version: python_requires = >=3.8", "frameworks: Flask", "entry points: shop/__main__.py", "tests: 2 in tests/", "checked by flake8"],
    }
    .check();
}

#[test]
fn typescript_tsx_and_javascript() {
    Sample {
        files: &[
            ("src/cart.tsx", "import { roundUp } from './money.js';\nexport class Cart {\n  /** Adds it all up. */\n  total(): JSX.Element { return <b>{roundUp(1, 2)}</b>; }\n}\n"),
            ("src/money.ts", "export const roundUp = <T,>(n: T, places: number) => n;\n"),
            ("src/cart.test.js", "describe('cart', () => {\n  it('has a total', () => {});\n});\n"),
            ("package.json", r#"{"type": "module", "dependencies": {"react": "18"}}"#),
        ],
        helper: "roundUp",
        method: "Cart.total",
        facts: &["frameworks: React", "ES modules"],
    }
    .check();
}

#[test]
fn go() {
    Sample {
        files: &[
            ("cart.go", "package shop\n\nimport . \"example.org/shop/money\"\n\ntype Cart struct{}\n\n// Adds it all up.\nfunc (c *Cart) Total() int {\n\treturn RoundUp(1, 2)\n}\n"),
            ("money/round.go", "package money\n\nfunc RoundUp(n, places int) int { return n }\n"),
            ("cart_test.go", "package shop\n\nfunc TestTotal(t *testing.T) {}\n"),
            ("go.mod", "module example.org/shop\n\ngo 1.21\n\nrequire github.com/gin-gonic/gin v1.0.0\n"),
        ],
        helper: "RoundUp",
        method: "Cart.Total",
        facts: &["language version: go 1.21", "frameworks: Gin"],
    }
    .check();
}

#[test]
fn rust_with_tests_in_the_source_file() {
    const CART: (&str, &str) = (
        "src/cart.rs",
        "use crate::money::round_up;\n\nimpl<T> Cart<T> {\n    /// Adds it all up.\n    pub fn total(&self) -> u32 {\n        round_up(1, 2)\n    }\n}\n\n\
         #[cfg(test)]\nmod tests {\n    #[test]\n    #[should_panic]\n    fn has_a_total() {}\n}\n",
    );
    Sample {
        files: &[
            CART,
            (
                "src/money.rs",
                "pub fn round_up(n: u32, _: u8) -> u32 { n }\n",
            ),
            CART,
            ("src/lib.rs", "mod cart;\n"),
            ("Cargo.toml", "edition = \"2021\"\n"),
        ],
        helper: "round_up",
        method: "Cart.total",
        facts: &["entry points: src/lib.rs"],
    }
    .check();
}

#[test]
fn java() {
    Sample {
        files: &[
            ("src/main/java/shop/Cart.java", "import static shop.util.Money.roundUp;\nclass Cart {\n  /** Adds it all up. */\n  int total() { return roundUp(1, 2); }\n}\n"),
            ("src/main/java/shop/util/Money.java", "class Money {\n  static int roundUp(int n, int places) { return n; }\n}\n"),
            ("src/test/java/shop/CartTest.java", "class CartTest {\n  @Test void hasATotal() {}\n}\n"),
            ("pom.xml", "<groupId>org.springframework.boot</groupId>"),
        ],
        helper: "roundUp",
        method: "Cart.total",
        facts: &["frameworks: Spring"],
    }
    .check();
}

#[test]
fn ruby() {
    Sample {
        files: &[
            ("lib/cart.rb", "require_relative 'money'\nclass Cart\n  # Adds it all up.\n  def total\n    round_up(1, 2)\n  end\nend\n"),
            ("lib/money.rb", "def round_up(n, places)\n  n\nend\n"),
            ("spec/cart_spec.rb", "describe Cart do\n  it 'has a total' do\n  end\nend\n"),
            ("Gemfile", "gem 'rails'\n"),
        ],
        helper: "round_up",
        method: "Cart.total",
        facts: &["frameworks: Rails"],
    }
    .check();
}

#[test]
fn php() {
    Sample {
        files: &[
            ("src/Cart.php", "<?php\nuse Shop\\Util\\Money;\nclass Cart {\n  /** Adds it all up. */\n  function total() { return round_up($this->sum, 2); }\n}\n"),
            ("src/Util/Money.php", "<?php\nfunction round_up($n, $places) { return $n; }\n"),
            ("tests/CartTest.php", "<?php\nclass CartTest {\n  function testTotal() {}\n}\n"),
            ("composer.json", r#"{"require": {"laravel/framework": "11"}}"#),
        ],
        helper: "round_up",
        method: "Cart.total",
        facts: &["frameworks: Laravel"],
    }
    .check();
}

#[test]
fn cpp_and_c() {
    Sample {
        files: &[
            (
                "src/cart.cc",
                "#include \"money.h\"\n\n// Adds it all up.\nint Cart::total() const {\n  return round_up(1, 2);\n}\n",
            ),
            ("src/money.c", "int round_up(int n, int places) { return n; }\n"),
            ("test/cart_test.cc", "TEST(Cart, has_a_total) {\n}\n"),
            ("CMakeLists.txt", "find_package(GTest)\n"),
        ],
        helper: "round_up",
        method: "Cart.total",
        facts: &["frameworks: GoogleTest"],
    }
    .check();
}

#[test]
fn everyday_forms_are_outlined_and_their_imports_resolved() {
    let outlined = [
        (
            "pkg/use.py",
            "import json\nfrom . import one\nfrom .sub import thing\n",
            "imports pkg/one.py pkg/sub/__init__.py",
        ),
        (
            "top.js",
            "import u from './utils';\nimport './helper';\n",
            "imports utils/index.js",
        ),
        (
            "button.js",
            "class A {\n  onClick = () => {};\n}\nconst Button = wrap(() => {\n  const inner = 1;\n});\n",
            "1-3\tclass A {\n2-2\t  onClick = () => {};\n4-6\tconst Button = wrap(() => {",
        ),
        (
            "A.java",
            "class A {\n  @Key int a;\n  @Key int b;\n}\n",
            "1-4\tclass A {\n2-2\t  @Key int a;\n3-3\t  @Key int b;",
        ),
        (
            "node.c",
            "typedef struct node {\n} node;\nint sizes[] = {1};\n",
            "1-2\t} node;\n3-3\tint sizes[] = {1};",
        ),
    ];
    let others = [
        "pkg/one.py",
        "pkg/two.py",
        "pkg/sub/__init__.py",
        "pkg/ser/json.py",
        "utils/index.js",
        "other/helper.js",
    ];
    let files = outlined
        .iter()
        .map(|(path, text, _)| (*path, *text))
        .chain(others.map(|path| (path, "\n")));
    let world = World::with(
        &files
            .chain([("deep.cc", "void ns::Foo::bar() {}\n")])
            .collect::<Vec<_>>(),
    );
    let calls = outlined
        .iter()
        .map(|(path, ..)| ("outline_file", json!({"path": path})));
    let (results, _) = world.try_calls(
        calls
            .chain([("find_symbol", json!({"name": "Foo::bar"}))])
            .collect(),
    );
    for (result, (.., expected)) in results.iter().zip(outlined) {
        assert_eq!(result.split_once('\n').unwrap().1, expected);
    }
    assert_has(&results[outlined.len()], "Foo.bar is defined in deep.cc");
}
