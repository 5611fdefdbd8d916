"""What developers run: installing tools, locking requirements, releasing."""
