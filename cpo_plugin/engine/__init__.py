"""Plan, evaluate, commit, decide. Knows nothing of Claude Code's JSON."""
