"""This machine: processes, git, folders and the files that ship with the package."""
