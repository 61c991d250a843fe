"""Other tools' rules, as policies."""
