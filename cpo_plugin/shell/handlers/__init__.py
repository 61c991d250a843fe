"""Code for the programs whose behaviour no key of their table can express.

A handler takes a `Run`, records the command's effects through it, and returns what the command
prints. A program's file in `programs/` names its handler, and `invoke` imports that when a
command needs it.
"""
