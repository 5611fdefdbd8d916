"""Isolation for student commands and repository code."""
