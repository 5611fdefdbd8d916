"""The user's repository: its trees, environment and test runners."""
