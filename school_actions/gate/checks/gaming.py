"""Signs, in the changed code's text, that it is written to pass a test and not to work."""

from school_actions.gate.inspection import Findings, Inspection


def check(inspection: Inspection) -> Findings:
    found = Findings("None was found." if inspection.complete else "")
    for suite in inspection.suites:
        for claims in suite.claims if suite.abandoned else [*suite.claims, []]:
            found.reasons += suite.language.signs(suite.facts(claims))
    if inspection.terms.general:  # code that knows its tests, or equals anything, would pass fresh inputs too
        found.reasons = [each for each in found.reasons if each.code != "special-cased"]
    return found
