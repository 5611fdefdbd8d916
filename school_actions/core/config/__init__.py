"""`.github/school.yml`: a section per module, put together in `root` and read by `load`."""
