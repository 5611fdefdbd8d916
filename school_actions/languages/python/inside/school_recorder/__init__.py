"""Records each test's result from inside the test process. PYTEST_DONT_REWRITE

This package is copied into the sandbox and runs on the project's Python, 3.7 or newer, with the standard library
alone. It must never warn: many projects turn warnings into failures.
"""
