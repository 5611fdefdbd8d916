"""Practice on the repository's own history."""
