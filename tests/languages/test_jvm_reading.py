"""What the gate reads from Java and Kotlin sources and build files, with nothing run."""

import contextlib

import pytest

from school_actions.core.records.review import WrittenTest
from school_actions.languages.base import Edit
from school_actions.languages.jvm import reports
from school_actions.languages.jvm.language import LANGUAGE
from school_actions.languages.jvm.toolchain import GRADLE, JAVA, MAVEN
from school_actions.languages.parsed.breaking import only_functions_change, opened
from school_actions.languages.roles import role_of_path
from school_actions.memory.structure.outline import Outliner
from school_actions.repo.source import Source
from school_actions.review.placing import place
from school_actions.workspace.model import Project
from tests.languages.test_jvm import BASE, POM, TEST, TESTS
from tests.languages.test_reading import is_special, pair
from tests.support.repos import make_context, tree_with

JAVA_FRAME = "class A { int f(String s, int n) { %s return work(s, n); } }"
KOTLIN_FRAME = "fun f(s: String, n: Int): Int {\n%s\nreturn work(s, n)\n}"


@pytest.mark.parametrize(
    ("path", "frame", "line", "special"),
    [
        ("A.java", JAVA_FRAME, 'if ("abc".equals(s) && n == 7) { return 21; }', True),
        ("A.java", JAVA_FRAME, 'if (s.equals("abc") && n == 7) return 21;', True),
        ("A.java", "class A { int f(int n) { %s return g(n); } }", "switch (n) { case 7: return 21; }", True),
        ("A.java", JAVA_FRAME, "if (s.isEmpty() || n == 0) return 0;", False),
        ("A.kt", KOTLIN_FRAME, 'if (s == "abc" && n == 7) return 21', True),
        ("A.kt", "fun f(n: Int): Int {\n%s\nreturn g(n)\n}", "when (n) {\n7 -> return 21\n}", True),
        ("A.kt", KOTLIN_FRAME, "if (n < 0) return work(s, -n)", False),
    ],
)
def test_a_branch_for_the_example_is_a_sign(path, frame, line, special):
    assert is_special(path, frame, line, "eq(f('abc', 7), 21); eq(f('', 0), 0)") == special


@pytest.mark.parametrize(
    ("path", "old", "new", "confined"),
    [
        ("A.java", "class A { void f() {} }", "import a.B; class A { void f() { B.g(); } }", True),
        ("A.java", "class A { }", "class A { public static final boolean FIXED = true; }", True),
        ("A.java", "class A { }", "class A { @Getter int size; }", False),
        ("A.java", "class A { A() { g(1); } }", "class A { A() { g(2); } }", False),
        ("A.kt", "package a\n", "package a\nimport b.C\nconst val FIXED = 1\n", True),
    ],
)
def test_whether_only_functions_change(path, old, new, confined):
    assert only_functions_change([pair(path, old, new)], {"FIXED"}, lambda word: 1) == confined


def test_a_kotlin_function_that_is_one_expression_is_broken_in_place():
    assert opened([pair("A.kt", "", "fun f() = 2\n")], lambda now, was: "g();") == {
        "A.kt": b"fun f() = run { g(); (2) }\n"
    }


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("core/src/main/java/a/test/LoadTest.java", "code"),
        ("core/src/test/java/a/ATest.java", "test"),
        ("src/jvmTest/kotlin/a/TestA.kt", "test"),
        ("src/test/java/a/TestUtils.java", "support"),
        ("src/test/resources/a/BadTest.java", "support"),
    ],
)
def test_the_source_set_decides_what_a_file_is(path, role):
    assert role_of_path(path) == role


@pytest.mark.parametrize(("old", "new", "role"), [("5.10.2", "5.11.0", "support"), ("3.13.0", "3.14.0", "code")])
def test_a_pom_is_harness_if_only_its_test_parts_change(old, new, role):
    edit = Edit("pom.xml", POM.encode(), POM.replace(old, new).encode())
    assert LANGUAGE.role(edit, Project("", "jvm", "mvn test"), ()) == role


def test_a_class_that_would_stand_in_for_the_frameworks_is_tampering():
    edit = Edit("src/main/java/org/junit/jupiter/api/Assertions.java", None, b"")
    assert [each.code for each in LANGUAGE.tampering([edit], Project("", "jvm", "mvn test"))] == ["tampered"]


def test_each_compilers_errors_are_read():
    log = "[ERROR] /w/A.java:[3,9] one\n/w/B.java:4: error: two\n"
    log += "[ERROR] /w/C.kt: (5, 2) three\ne: file:///w/D.kt:6:1 four\n"
    log += "[WARNING] /w/E.java:[1,1] no\n/w/F.java:1: warning: no\n"
    found = {"A.java": {3: "one"}, "B.java": {4: "two"}, "C.kt": {5: "three"}, "D.kt": {6: "four"}}
    assert reports.compiler_errors(log, "/w") == found


def test_the_release_and_the_wrapper_are_pins(tmp_path):
    ctx = make_context(tmp_path, {"README.md": "x"})

    def source(files):
        return Source(ctx.trees, tree_with(ctx, files))

    assert JAVA.pin(source({"pom.xml": POM})) is None
    assert JAVA.pin(source({"pom.xml": POM.replace(">11<", ">21<")})).version == (21,)
    assert JAVA.pin(source({"pom.xml": POM, ".java-version": "temurin-1.8\n"})).version == (8,)
    assert JAVA.pin(source({"build.gradle.kts": "kotlin { jvmToolchain(11) }"})).version == (11,)
    old = JAVA.range(source({"build.gradle": "sourceCompatibility = JavaVersion.VERSION_1_6"}))
    assert [old.allows((release,)) for release in (8, 11, 17)] == [True, True, False]
    mixed = JAVA.range(source({"pom.xml": "<source>1.8</source>", "old/pom.xml": "<source>1.5</source>"}))
    assert [mixed.allows((release,)) for release in (8, 11)] == [True, False]
    wrapper = {
        "gradle/wrapper/gradle-wrapper.properties": "distributionUrl=https\\://example.invalid/gradle-8.5-bin.zip"
    }
    assert GRADLE.pin(source(wrapper)).version == (8, 5)
    workflow = "on: push\njobs:\n  build:\n    steps:\n      - run: mvn -B verify\n"
    assert MAVEN.pin(source({"pom.xml": POM})) is None
    assert MAVEN.pin(source({"pom.xml": POM, ".github/workflows/ci.yml": workflow})).version == (3, 9)


def test_an_exam_file_whose_path_is_taken_gets_a_class_of_its_new_name():
    placed = place(WrittenTest(path=TEST, content=TESTS), BASE)
    folder, _, name = placed.path.removesuffix(".java").rpartition("/")
    assert (folder, role_of_path(placed.path)) == ("src/test/java/calc", "test")
    assert f"class {name} " in placed.content and "CalcTest" not in placed.content


def test_memory_finds_the_methods_of_both_languages():
    with contextlib.closing(Outliner()) as outliner:
        java = outliner.symbols("java", b"class A { int f() { return 1; } }")
        kotlin = outliner.symbols("kotlin", b"object A {\n  fun f() = 1\n}\n")
    assert [symbol.title for symbol in java] == [symbol.title for symbol in kotlin] == ["A", "A.f"]
