"""The gate: the only writer of verdicts."""
