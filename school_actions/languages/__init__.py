"""What the gate knows about each language."""
