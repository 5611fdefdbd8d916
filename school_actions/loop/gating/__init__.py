"""The gate for any pull request: whom it holds to what, and what it posts."""
