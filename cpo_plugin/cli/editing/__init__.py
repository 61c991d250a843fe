"""Edits to users' files that keep their comments, layout and permissions."""
