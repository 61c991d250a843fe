"""The values that policies read, such as `git.branch`.

To add one, write a function with `@value` in a module here. Its return type is the value's type,
and its docstring is what users read in the reference. Name a new module in `registry.MODULES`.
"""

from typing import TYPE_CHECKING, Any

from cpo_plugin.policy.values.registry import Subject, Value, all_values

__all__ = ["VALUES", "Subject"]

if TYPE_CHECKING:
    VALUES: dict[str, Value]
else:

    def __getattr__(name: str) -> Any:
        """Give `VALUES`, the whole table. A hook loads only the part that it reads."""
        if name != "VALUES":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return all_values()
