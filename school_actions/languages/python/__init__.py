"""What the gate knows about Python."""
