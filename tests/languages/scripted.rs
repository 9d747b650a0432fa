//! Ruby and PHP, with the system's builds of their frameworks, and Django.

use super::Sample;

const RUBY_CODE: (&str, &str) = ("lib/calc.rb", "def add(a, b)\n  a - b\nend\n");

#[test]
fn rspec_with_bundler() {
    Sample {
        runner: "rspec",
        probe: "rspec --version && bundle --version",
        manifests: &[("Gemfile", "gem 'rspec'\n")],
        code: RUBY_CODE,
        tests: ("spec/calc_spec.rb", "require 'calc'\nRSpec.describe 'calc' do\nTESTS\nend\n"),
        steady: "it { expect(add(1, 0)).to eq 1 }\nxit('later') { raise }\n[1, 2].each { |n| it(\"keeps #{n}\") { expect(add(n, 0)).to eq n } }",
        counts: (3, 1),
        regression: "it('adds') { expect(add(2, 3)).to eq 5 }",
        hanging: "it('hangs') { sleep }",
        patience: 6,
    }
    .check();
}

#[test]
fn minitest() {
    Sample {
        runner: "minitest",
        probe: "ruby -rminitest -e 1",
        code: RUBY_CODE,
        tests: ("test/calc_test.rb", "require 'minitest/autorun'\nrequire 'calc'\nclass CalcTest < Minitest::Test\nTESTS\nend\n"),
        steady: "def test_later; skip; end\n[1, 2].each { |n| define_method(\"test_keeps_#{n}\") { assert_equal n, add(n, 0) } }",
        counts: (2, 1),
        regression: "def test_adds; assert_equal 5, add(2, 3); end",
        hanging: "def test_hangs; sleep 9999; end",
        patience: 6,
        ..Sample::default()
    }
    .check();
}

#[test]
fn phpunit_with_composer() {
    let settings = "<phpunit stopOnFailure='true' stopOnSkipped='true' bootstrap='vendor/autoload.php'><testsuites><testsuite name='all'><directory>tests</directory></testsuite></testsuites></phpunit>";
    let composer =
        r#"{"autoload": {"files": ["src/calc.php"]}, "repositories": [{"packagist.org": false}]}"#;
    Sample {
        runner: "phpunit",
        probe: "phpunit --version && composer --version",
        manifests: &[("phpunit.xml", settings), ("composer.json", composer)],
        code: ("src/calc.php", "<?php function add($a, $b) { return $a - $b; }\n"),
        tests: ("tests/CalcTest.php", "<?php\nclass CalcTest extends PHPUnit\\Framework\\TestCase {\nTESTS\n}\n"),
        steady: "function testLater() { $this->markTestSkipped(); }\nstatic function rows() { return [[1], [2]]; }\n\
            /** @dataProvider rows */\nfunction testKeeps($n) { $this->assertSame($n, add($n, 0)); }",
        counts: (2, 1),
        regression: "function testAdds() { $this->assertSame(5, add(2, 3)); }",
        hanging: "function testHangs() { sleep(9999); }",
        patience: 6,
    }
    .check();
}

#[test]
fn django() {
    let manage = "import os, sys, django.core.management as m\nos.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nm.execute_from_command_line(sys.argv)\n";
    let settings = "SECRET_KEY = 'x'\nINSTALLED_APPS = ['django.contrib.contenttypes', 'shop']\nDATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}\n";
    let tests = "from django.contrib.contenttypes.models import ContentType\nfrom django.test import TestCase\nfrom shop.calc import add\n\nclass T(TestCase):\n  pass\nTESTS\n";
    Sample {
        runner: "django",
        probe: "python3 --version",
        manifests: &[("manage.py", manage), ("settings.py", settings), ("shop/__init__.py", ""), ("requirements.txt", "django<6\n")],
        code: ("shop/calc.py", "def add(a, b):\n  return a - b\n"),
        tests: ("shop/tests.py", tests),
        steady: "  def test_database(self): self.assertEqual(ContentType.objects.count(), 1)\n  def test_later(self): self.skipTest('')\n  \
            def test_keeps(self):\n    for n in 1, 2:\n      with self.subTest(n): self.assertEqual(add(n, 0), n)",
        counts: (2, 1),
        regression: "  def test_adds(self): self.assertEqual(add(2, 3), 5)",
        hanging: "  def test_hangs(self):\n    while True: pass",
        patience: 8,
    }
    .check();
}
