//! Tests of the runners for Ruby and PHP, with the system's copies of their frameworks, and of the
//! runner for Django.

use super::sample::Sample;

const RUBY_CODE: &str = "def add(a, b)\n  a - b\nend\n";

#[test]
fn rspec_works_with_bundler() {
    let sample = Sample {
        runner: "rspec",
        probe: "rspec --version && bundle --version",
        manifests: &[("Gemfile", "gem 'rspec'\n")],
        code_path: "lib/calc.rb",
        code: RUBY_CODE,
        test_path: "spec/calc_spec.rb",
        test_template: "require 'calc'\nRSpec.describe 'calc' do\nTESTS\nend\n",
        existing_tests: concat!(
            "it { expect(add(1, 0)).to eq 1 }\n",
            "xit('later') { raise }\n",
            "[1, 2].each { |n| it(\"keeps #{n}\") { expect(add(n, 0)).to eq n } }",
        ),
        passed_count: 3,
        skipped_count: 1,
        regression_test: "it('adds') { expect(add(2, 3)).to eq 5 }",
        hanging_test: "it('hangs') { File.write(ENV['TMPDIR'] + '/hang-started', ''); sleep }",
        timeout_seconds: 6,
    };
    sample.check();
}

#[test]
fn minitest_works_without_a_manifest() {
    let sample = Sample {
        runner: "minitest",
        probe: "ruby -rminitest -e 1",
        manifests: &[],
        code_path: "lib/calc.rb",
        code: RUBY_CODE,
        test_path: "test/calc_test.rb",
        test_template: concat!(
            "require 'minitest/autorun'\n",
            "require 'calc'\n",
            "class CalcTest < Minitest::Test\n",
            "TESTS\n",
            "end\n",
        ),
        existing_tests: concat!(
            "def test_later; skip; end\n",
            "[1, 2].each { |n| define_method(\"test_keeps_#{n}\") ",
            "{ assert_equal n, add(n, 0) } }",
        ),
        passed_count: 2,
        skipped_count: 1,
        regression_test: "def test_adds; assert_equal 5, add(2, 3); end",
        hanging_test: concat!(
            "def test_hangs\n",
            "  File.write(ENV['TMPDIR'] + '/hang-started', '')\n",
            "  sleep 9999\n",
            "end",
        ),
        timeout_seconds: 6,
    };
    sample.check();
}

#[test]
fn phpunit_works_with_composer_when_it_is_set_to_stop_early() {
    let phpunit_xml = concat!(
        "<phpunit stopOnFailure='true' stopOnSkipped='true' bootstrap='vendor/autoload.php'>",
        "<testsuites><testsuite name='all'><directory>tests</directory></testsuite></testsuites>",
        "</phpunit>",
    );
    let composer_json =
        r#"{"autoload": {"files": ["src/calc.php"]}, "repositories": [{"packagist.org": false}]}"#;
    let sample = Sample {
        runner: "phpunit",
        probe: "phpunit --version && composer --version",
        manifests: &[
            ("phpunit.xml", phpunit_xml),
            ("composer.json", composer_json),
        ],
        code_path: "src/calc.php",
        code: "<?php function add($a, $b) { return $a - $b; }\n",
        test_path: "tests/CalcTest.php",
        test_template: "<?php\nclass CalcTest extends PHPUnit\\Framework\\TestCase {\nTESTS\n}\n",
        existing_tests: concat!(
            "function testLater() { $this->markTestSkipped(); }\n",
            "static function rows() { return [[1], [2]]; }\n",
            "/** @dataProvider rows */\n",
            "function testKeeps($n) { $this->assertSame($n, add($n, 0)); }",
        ),
        passed_count: 2,
        skipped_count: 1,
        regression_test: concat!(
            "function testAdds() {\n",
            "  $this->assertSame(5, add(2, 3), 'This test starts as a risky one would');\n",
            "}",
        ),
        hanging_test: concat!(
            "function testHangs() {\n",
            "  touch(getenv('TMPDIR') . '/hang-started');\n",
            "  sleep(9999);\n",
            "}",
        ),
        timeout_seconds: 6,
    };
    sample.check();
}

#[test]
fn django_works_with_a_test_database() {
    let manage_py = concat!(
        "import os, sys, django.core.management as m\n",
        "os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\n",
        "m.execute_from_command_line(sys.argv)\n",
    );
    let settings_py = concat!(
        "SECRET_KEY = 'x'\n",
        "INSTALLED_APPS = ['django.contrib.contenttypes', 'shop']\n",
        "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}\n",
    );
    let sample = Sample {
        runner: "django",
        probe: "python3 --version",
        manifests: &[
            ("manage.py", manage_py),
            ("settings.py", settings_py),
            ("shop/__init__.py", ""),
            ("requirements.txt", "django<6\n"),
        ],
        code_path: "shop/calc.py",
        code: "def add(a, b):\n  return a - b\n",
        test_path: "shop/tests.py",
        test_template: concat!(
            "from django.contrib.contenttypes.models import ContentType\n",
            "from django.test import TestCase\n",
            "from shop.calc import add\n\n",
            "class T(TestCase):\n",
            "  pass\n",
            "TESTS\n",
        ),
        existing_tests: concat!(
            "  def test_database(self): self.assertEqual(ContentType.objects.count(), 1)\n",
            "  def test_later(self): self.skipTest('')\n",
            "  def test_keeps(self):\n",
            "    for n in 1, 2:\n",
            "      with self.subTest(n): self.assertEqual(add(n, 0), n)",
        ),
        passed_count: 4,
        skipped_count: 1,
        regression_test: "  def test_adds(self): self.assertEqual(add(2, 3), 5)",
        hanging_test: concat!(
            "  def test_hangs(self):\n",
            "    import os\n",
            "    open(os.environ['TMPDIR'] + '/hang-started', 'w').close()\n",
            "    while True: pass",
        ),
        timeout_seconds: 8,
    };
    sample.check();
}
