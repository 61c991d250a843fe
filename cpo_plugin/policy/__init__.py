"""Bundles and settings: their language, loading, layers and trust."""
