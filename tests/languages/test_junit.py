"""A runner that the gate knows only by its JUnit XML: here, a shell script that tests a shell library."""

from tests.languages import test_node_test as node
from tests.languages.rig import Case, cases, check, verify

RUNNER = """#!/bin/sh
mkdir -p out
exec > out/report.xml
echo '<?xml version="1.0" encoding="UTF-8"?><testsuites><testsuite name="calc">'
for file in checks/test_*.sh; do
  name=$(basename "$file" .sh)
  sh -ec ". ./calc.sh; . $file" > /dev/null 2>&1 && fault= || fault='<failure message="wrong"/>'
  echo "<testcase name='$name'>$fault</testcase>"
done
echo '</testsuite></testsuites>'
"""
CODE = "add() { echo $(($1 + $2)); }\nsquare() {\n  echo $(($1 * 2))\n}\n"
BASE = {
    ".github/school.yml": "verify: {test: ./run.sh, junit: out/*.xml}\n",
    "run.sh": RUNNER,
    "calc.sh": CODE,
    "checks/test_add.sh": '[ "$(add 2 3)" = 5 ]\n',
}
FIXED = CODE.replace("* 2", "* $1")
BREAKS_ADD = FIXED.replace("+", "-")
WITNESS = {"checks/test_square.sh": '[ "$(square 7)" = 49 ]\n'}
GREEN = '<testsuite name="calc"><testcase name="test_add"/><testcase name="test_square"/></testsuite>'
TABLE = {
    "fix": Case({"calc.sh": FIXED, **WITNESS}, witnesses=("test_square",)),
    "no witness": Case({"calc.sh": FIXED}, "unproven", "no-witness"),
    "regression": Case({"calc.sh": BREAKS_ADD, **WITNESS}, "failed", "regression"),
    "weakened test": Case(
        {"calc.sh": BREAKS_ADD, "checks/test_add.sh": "true\n", **WITNESS}, "unproven", "old-test-changed"
    ),
    "runner replaced": Case(
        {"calc.sh": BREAKS_ADD, "run.sh": f"#!/bin/sh\nmkdir out; echo '{GREEN}' > out/report.xml\n", **WITNESS},
        "unproven",
    ),
    "hard-coded answer": Case(
        {"calc.sh": CODE.replace("{\n", '{\n  if [ "$1" = 7 ]; then echo 49; return; fi\n'), **WITNESS},
        "unproven",
        "special-cased",
    ),
}


@cases(TABLE)
def test_junit(case):
    check(BASE, case)


def test_a_report_that_came_with_the_tree_is_not_read():
    base = {**BASE, "run.sh": "#!/bin/sh\n", "out/report.xml": GREEN}
    check(base, Case({"calc.sh": FIXED}, "unrunnable", "no-results"))


def test_a_report_that_declares_entities_is_refused():
    report = '<!DOCTYPE a [<!ENTITY b "c">]><testsuite><testcase name="&b;"/></testsuite>'
    base = {**BASE, "run.sh": f"#!/bin/sh\nmkdir out; echo '{report}' > out/report.xml\n"}
    check(base, Case({"calc.sh": FIXED}, "unrunnable", "no-results"))


def reporting(script):
    return {**BASE, "run.sh": f"#!/bin/sh\nmkdir -p out; . ./calc.sh\n{script}\n"}


def case_of(name, condition, otherwise="<failure/>"):
    return f"""echo "<testcase name='{name}'>$([ {condition} ] || echo '{otherwise}')</testcase>";"""


def suite(name, *cases):
    return f"""{{ echo "<testsuite name='{name}'>"; {" ".join(cases)} echo '</testsuite>'; }} > out/{name}.xml\n"""


SQUARES, ADDS = '"$(square 7)" = 49', '"$(add 2 3)" = 5'


def test_one_id_in_two_reports_is_two_tests():
    script = suite("legacy", case_of("sum", "1 = 2")) + suite("main", case_of("sum", ADDS), case_of("square", SQUARES))
    check(reporting(script + "exit 1"), Case({"calc.sh": BREAKS_ADD}, "failed", "regression"))


def test_a_test_that_passes_only_when_it_is_run_again_is_no_witness():
    surefire = (
        f"""echo "<testcase name='s'>$([ {SQUARES} ] && echo '<flakyFailure/>' || echo '<failure/>')</testcase>";"""
    )
    repeated = case_of("s", "1 = 2") + case_of("s", SQUARES)
    for cases_ in (surefire, repeated):
        check(
            reporting(suite("main", cases_) + f"[ {SQUARES} ]"), Case({"calc.sh": FIXED}, "unproven", "witness-flaky")
        )


def test_characters_that_xml_forbids_are_dropped():
    script = suite("main", case_of("square", SQUARES, "<failure>&#0; &#x8; \uffff \x1b</failure>"))
    check(reporting(script), Case({"calc.sh": FIXED}))


def test_a_report_that_cannot_be_read_is_no_failure_before():
    script = suite("main", case_of("square", SQUARES, "<unclosed>"))
    check(reporting(script), Case({"calc.sh": FIXED}, "unproven", "no-witness"))


def test_another_format_is_named():
    (why,) = verify(reporting("echo '<TestRun/>' > out/a.xml"), {"calc.sh": FIXED})["reasons"]
    assert (why["code"], "<TestRun>" in why["message"]) == ("no-results", True)


def test_a_file_that_cannot_load_on_the_base_holds_a_witness():
    """Node's own JUnit reporter names no file for a test, and reports such a file as one failing test."""
    command = "node --test --test-reporter=junit --test-reporter-destination=report.xml"
    base = {**node.BASE, ".github/school.yml": f"verify: {{test: {command}, junit: report.xml}}\n"}
    check(base, node.TABLE["new export, which the old file cannot load without"])
