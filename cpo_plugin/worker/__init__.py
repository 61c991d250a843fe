"""Keeps the engine warm between hooks."""
