"""Students: coding agents at work in the sandbox."""
