"""The four layers of memory."""
