"""The probes, by subject. Every function under `@probe` in a module of this folder is run."""
