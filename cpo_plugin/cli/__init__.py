"""The command line. Never imported by a hook."""
