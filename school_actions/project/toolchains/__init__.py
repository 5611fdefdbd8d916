"""Detection and set-up per language."""
