"""Outside tools that add to the built-in layers. Each is opt-in, has a time limit, and may fail."""
