"""The compilers and interpreters that a project pins: reading the pins, finding a match, and fetching one."""
