"""Bash and zsh: a walk of shfmt's syntax tree, and the expansion of its words."""
