"""What each action runs: inputs in, a driver or a stage called, outputs and annotations out."""
