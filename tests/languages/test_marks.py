"""What the text of a test says of how it runs: switched off for good, or by chance."""

import pytest

from school_actions.languages.registry import load


@pytest.mark.parametrize(
    ("language", "source", "test", "off"),
    [
        ("jvm", '@Ignore("see: #8")\n@Test\nvoid deep() {\n}', "a.BTest::deep", True),
        ("jvm", "@Disabled\nclass BTest {\n@Test void deep() {\n}}", "a.BTest::deep(int)[1]", True),
        ("jvm", "@DisabledOnOs(LINUX)\n@Test\nvoid deep() {\n}", "a.BTest::deep", False),
        ("jvm", "@Ignore @Test void wide() {\n}\n@Test void deep() {\nassume(db);\n}", "a.BTest::deep", False),
        ("rust", "#[test]\n#[ignore]\nfn deep() {}", "src/lib.rs::tests::deep", True),
        ("rust", "#[test]\n#[cfg_attr(unix, ignore)]\nfn deep() {}", "src/lib.rs::tests::deep", False),
        ("python", "@unittest.skip('old')\nclass Old(TestCase):\n", "t.py::Old::test_deep", True),
        ("python", "@pytest.mark.skipif(no_db)\ndef test_deep():\n", "t.py::test_deep", False),
        ("node", "  it.skip('goes deep', () => {\n})", "t.js::all > goes deep", True),
        ("node", ";(db ? it : it.skip)('goes deep', () => {\n})", "t.js::all > goes deep", False),
    ],
)
def test_only_a_mark_with_no_condition_switches_a_test_off(language, source, test, off):
    assert load(language).is_switched_off(source, test) == off


JAVA = """import java.util.Random;
class ATest {
  %s
  @Test void dice() { new Random().nextInt(); }
  @Test void plain() { check(); }
}"""
GO = 'package a\nimport "math/rand"\nfunc TestDice(t *T) { rand.Int() }\nfunc TestPlain(t *T) { check() }\n'
NODE = "describe('all', () => { it('dice', () => Math.random()); it('plain', () => check()) })\n"
RUST = "use rand::Rng;\n#[test]\nfn dice() { rand::random(); }\n#[test]\nfn plain() { check(); }\n"


@pytest.mark.parametrize(
    ("language", "path", "source", "test", "chance"),
    [
        ("jvm", "ATest.java", JAVA % "", "ATest::plain", False),
        ("jvm", "ATest.java", JAVA % "", "ATest::dice", True),
        ("jvm", "ATest.java", JAVA % "", "ATest::inherited", True),
        ("jvm", "ATest.java", JAVA % "Random shared = new Random();", "ATest::plain", True),
        ("go", "a_test.go", GO, ".::TestPlain/case", False),
        ("go", "a_test.go", GO + "func check() { rand.Int() }\n", ".::TestPlain", True),
        ("node", "a.test.js", NODE, "a.test.js::all > plain", False),
        ("node", "a.test.js", NODE, "a.test.js::all > dice", True),
        ("node", "a.test.js", NODE + "beforeEach(() => Math.random())", "a.test.js::all > plain", True),
        ("rust", "tests/a.rs", RUST, "tests/a.rs::plain", False),
        ("rust", "tests/a.rs", RUST, "tests/a.rs::dice", True),
    ],
)
def test_another_tests_randomness_costs_no_repeats(language, path, source, test, chance):
    assert load(language).uses_chance(path, source.encode(), [test]) == chance
