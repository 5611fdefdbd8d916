"""The sandbox's only way out: it holds the keys and counts the tokens."""
