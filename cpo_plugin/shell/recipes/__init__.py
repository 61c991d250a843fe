"""Follows what a task runner runs: package.json scripts, justfiles and plain Makefiles.

A recipe's commands are kept apart from the text's own, since only some policies want them.
"""
