"""The machine, approached with care: files, programs, git and time limits."""
