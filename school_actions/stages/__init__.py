"""One module per action: read the bookbag, call a capability, write a record."""
