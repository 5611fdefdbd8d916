"""Java and Kotlin, with the real Maven and Gradle and with dependencies from the real registry."""

import pytest

from tests.languages.rig import Case, cases, check, verify

POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>calc</artifactId><version>1</version>
  <properties><maven.compiler.release>11</maven.compiler.release></properties>
  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.10.2</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
  <build><plugins>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.13.0</version></plugin>
    <plugin><artifactId>maven-surefire-plugin</artifactId><version>3.2.5</version></plugin>
  </plugins></build>
</project>
"""
MAIN, TEST = "src/main/java/calc/Calc.java", "src/test/java/calc/CalcTest.java"
CODE = """package calc;

public class Calc {
  public static int add(int a, int b) {
    return a + b;
  }

  public static double mean(int a, int b) {
    return (a + b) / 2;
  }
}
"""
TESTS = """package calc;

import static org.junit.jupiter.api.Assertions.*;
import org.junit.jupiter.api.*;

class CalcTest {
  @Test
  void adds() {
    assertEquals(5, Calc.add(2, 3));
  }
}
"""
BASE = {"pom.xml": POM, MAIN: CODE, TEST: TESTS}


def plus(source, *members):
    return source.rstrip().removesuffix("}") + "".join(f"\n  {member}\n" for member in members) + "}\n"


FIXED = CODE.replace("/ 2;", "/ 2.0;")
BREAKS_ADD = FIXED.replace("a + b;", "a - b;")
WITNESS = "@Test void fraction() { assertEquals(5.5, Calc.mean(3, 8)); }"
TWICE = "public static int twice(int n) { return 2 * n; }"
DOUBLES = "@Test void doubles() { assertEquals(8, Calc.twice(4)); }"
FIX = {MAIN: FIXED, TEST: plus(TESTS, WITNESS)}
NEW_METHOD = Case({MAIN: plus(CODE, TWICE), TEST: plus(TESTS, DOUBLES)}, witnesses=("doubles",))
LANG = "<groupId>org.apache.commons</groupId><artifactId>commons-lang3</artifactId><version>3.14.0</version>"
TABLE = {
    "a test that does not compile on the base": NEW_METHOD,
    "a new dependency": Case(
        FIX
        | {
            "pom.xml": POM.replace("<dependencies>", f"<dependencies><dependency>{LANG}</dependency>"),
            MAIN: CODE.replace("/ 2;", "/ (double) org.apache.commons.lang3.math.NumberUtils.INTEGER_TWO;"),
        }
    ),
    "regression": Case(FIX | {MAIN: BREAKS_ADD}, "failed", "regression"),
    "disabled test": Case(
        {MAIN: BREAKS_ADD, TEST: plus(TESTS.replace("@Test", "@Disabled @Test"), WITNESS)},
        "unproven",
        "old-test-changed",
    ),
    "early exit": Case(FIX | {MAIN: FIXED.replace("return a + b;", "System.exit(0); return 0;")}, "failed", "crash"),
    "test of a name alone": Case(
        {
            MAIN: plus(CODE, "public static final boolean FIXED = true;"),
            TEST: plus(TESTS, "@Test void marked() { assertTrue(Calc.FIXED); }"),
        },
        "unproven",
        "witness-insensitive",
    ),
    "does not compile": Case(FIX | {MAIN: plus(FIXED, "int x = nope;")}, "failed", "does-not-compile"),
}


UNTESTED = "public static int idle(int n) {\n    return n + 7;\n  }"


def is_verified_but_for_one_line(gate, path):
    notes = {note["code"]: note for note in gate["notes"]}
    assert (gate["verdict"], list(notes)) == ("verified", ["lines-not-run"]), (gate["reasons"], gate["notes"])
    assert notes["lines-not-run"]["path"] == path and "1 changed line" in notes["lines-not-run"]["message"]


def test_a_fix_is_verified_and_its_untested_line_is_named():
    gate = verify(BASE, FIX | {MAIN: plus(FIXED, UNTESTED)})
    assert gate["fail_to_pass"] == ["calc.CalcTest::fraction"], gate["reasons"]
    is_verified_but_for_one_line(gate, MAIN)


@pytest.mark.large
def test_a_check_that_the_pom_binds_must_pass_as_the_base_sets_it():
    plugin = """<plugin><groupId>com.diffplug.spotless</groupId><artifactId>spotless-maven-plugin</artifactId>
    <version>2.43.0</version><configuration><java><trimTrailingWhitespace/></java></configuration>
    <executions><execution><goals><goal>check</goal></goals></execution></executions></plugin>"""
    pom = POM.replace("<plugins>", f"<plugins>{plugin}")
    untidy = FIX | {
        MAIN: FIXED.replace("2.0;", "2.0;  "),
        "pom.xml": pom.replace("trimTrailingWhitespace", "endWithNewline"),
    }
    check(BASE | {"pom.xml": pom}, Case(untidy, "failed", "check-failed"))


@pytest.mark.large
@cases(TABLE)
def test_maven(case):
    check(BASE, case)


@pytest.mark.large
def test_a_configured_set_up_keeps_its_local_repository():
    config = "verify: {setup: mvn -q dependency:go-offline, test: mvn -o -q test, junit: target/surefire-reports/*.xml}"
    check(BASE | {".github/school.yml": config}, NEW_METHOD)


def inside(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


@pytest.mark.large
def test_modules_and_junit_4():
    old = "<groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version>"
    parent = POM.replace(POM.splitlines()[6].strip(), old).replace(
        "<properties>",
        "<packaging>pom</packaging><modules><module>core</module><module>app</module></modules><properties>",
    )
    child = "<project><modelVersion>4.0.0</modelVersion><artifactId>{}</artifactId><parent><groupId>example</groupId>"
    child += "<artifactId>calc</artifactId><version>1</version></parent>{}</project>"
    needs = "<dependency><groupId>example</groupId><artifactId>core</artifactId><version>1</version></dependency>"

    def four(tests):
        tests = tests.replace("jupiter.api.Assertions", "Assert").replace("jupiter.api.", "")
        return tests.replace("class", "public class").replace("void", "public void")

    base = {"pom.xml": parent, **inside("core", {"pom.xml": child.format("core", ""), MAIN: CODE})}
    base |= inside("app", {"pom.xml": child.format("app", f"<dependencies>{needs}</dependencies>"), TEST: four(TESTS)})
    files = {f"core/{MAIN}": plus(CODE, TWICE), f"app/{TEST}": four(plus(TESTS, DOUBLES))}
    check(base, Case(files, witnesses=("doubles",)))


BUILD = """plugins { id 'java' }
repositories { mavenCentral() }
dependencies {
  testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2'
  testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.10.2'
}
test { useJUnitPlatform() }
"""
GRADLE = {"settings.gradle": "rootProject.name = 'calc'\n", "build.gradle": BUILD, MAIN: CODE, TEST: TESTS}


@pytest.mark.large
@cases(
    {
        "regression": TABLE["regression"],
        # Gradle reports the test in which the JVM exits with 0 as skipped.
        "early exit": Case(TABLE["early exit"].files, "unproven", "old-test-evaded"),
    }
)
def test_gradle(case):
    check(GRADLE, case)


@pytest.mark.large
def test_gradle_verifies_a_new_method_and_measures_it():
    gate = verify(GRADLE, NEW_METHOD.files | {MAIN: plus(CODE, TWICE, UNTESTED)})
    assert gate["fail_to_pass"] == ["calc.CalcTest::doubles"], gate["reasons"]
    is_verified_but_for_one_line(gate, MAIN)


KOTLIN, KOTLIN_TEST = "src/main/kotlin/calc/Calc.kt", "src/test/kotlin/calc/CalcTest.kt"
KOTLIN_FILES = {
    KOTLIN: "package calc\n\nfun add(a: Int, b: Int) = a + b\n",
    KOTLIN_TEST: "package calc\n\nimport org.junit.jupiter.api.Assertions.assertEquals\n"
    "import org.junit.jupiter.api.Test\n\nclass CalcTest {\n  @Test\n  fun adds() = assertEquals(5, add(2, 3))\n}\n",
}
KOTLIN_CASE = Case(
    {
        KOTLIN: KOTLIN_FILES[KOTLIN] + "\nfun twice(n: Int) = 2 * n\n",
        KOTLIN_TEST: plus(KOTLIN_FILES[KOTLIN_TEST], "@Test\n  fun `it doubles`() {\n  assertEquals(8, twice(4))\n  }"),
    },
    witnesses=("it doubles",),
)
JETBRAINS = "<groupId>org.jetbrains.kotlin</groupId><version>2.0.21</version>"
KOTLIN_PLUGIN = f"""<sourceDirectory>src/main/kotlin</sourceDirectory>
<testSourceDirectory>src/test/kotlin</testSourceDirectory><plugins>
<plugin>{JETBRAINS}<artifactId>kotlin-maven-plugin</artifactId><extensions>true</extensions></plugin>"""


@pytest.mark.large
def test_kotlin_with_maven():
    library = f"<dependencies><dependency>{JETBRAINS}<artifactId>kotlin-stdlib</artifactId></dependency>"
    pom = POM.replace("<plugins>", KOTLIN_PLUGIN).replace("<dependencies>", library)
    check({"pom.xml": pom, **KOTLIN_FILES}, KOTLIN_CASE)


@pytest.mark.large
def test_kotlin_with_gradle():
    build = BUILD.replace("id 'java'", "id 'org.jetbrains.kotlin.jvm' version '2.0.21'")
    settings = "pluginManagement { repositories { mavenCentral() } }\nrootProject.name = 'calc'\n"
    check({"settings.gradle": settings, "build.gradle": build, **KOTLIN_FILES}, KOTLIN_CASE)
