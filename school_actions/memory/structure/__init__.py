"""Layer 1: which files an issue is about, and where in them."""
