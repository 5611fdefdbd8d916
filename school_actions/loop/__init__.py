"""Drivers of the stages: a whole task in one process, the cycle, and people's commands."""
