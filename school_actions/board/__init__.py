"""The static board."""
