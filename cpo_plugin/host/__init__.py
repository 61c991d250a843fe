"""The only code that knows Claude Code's JSON: payloads in, answers out."""
