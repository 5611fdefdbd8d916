"""The records that stages pass to one another and that the state branch keeps."""
