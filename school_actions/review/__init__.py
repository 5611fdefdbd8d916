"""Judges, the exam and Entire."""
