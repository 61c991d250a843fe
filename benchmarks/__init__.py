"""Measurements of the plugin from outside. Run one with `python -m benchmarks.NAME`."""
