"""One adapter per agent: what to install, how to start it, and how to read what it did."""
