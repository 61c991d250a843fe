"""The built-in programs. Each row holds fields of `programs.Program`.

A key lists the names that share the row, separated by commas. Flags are separated by spaces.
"""

from typing import Any

Rows = dict[str, dict[str, Any]]


def tool(value_flags: str = "", **fields: Any) -> dict[str, Any]:
    """A program that uses what it is fed, and does not print it back."""
    return {"value_flags": value_flags, "output": "summary", **fields}
