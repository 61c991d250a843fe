"""Runs the `examples` of policies."""
