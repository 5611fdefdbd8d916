"""Setting a Python project up."""
