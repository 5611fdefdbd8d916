"""A module for each kind of evidence in `core.reasons.KINDS`, with `check(inspection) -> Findings`."""
