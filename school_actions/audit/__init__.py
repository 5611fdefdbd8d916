"""Probes that show each control in force on the real path."""
