"""The crew of a self-hosted runner: FirstMate, else a direct Orca worktree. Both run on the host."""
