"""The built-in programs. Each row holds fields of `programs.Program`.

A key lists the names that share the row, separated by commas. Flags are separated by spaces.
"""

from typing import Any

Rows = dict[str, dict[str, Any]]
