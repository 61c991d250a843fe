"""Translates other tools' rules into policies, for `cpo import`."""
