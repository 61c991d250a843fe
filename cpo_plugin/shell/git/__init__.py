"""git: which working files a command would overwrite, and what it prints."""
