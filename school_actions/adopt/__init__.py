"""Setting a repository up, and checking that set-up."""
