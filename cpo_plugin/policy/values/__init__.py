"""The values that policies read, such as `git.branch`.

To add one, write a function with `@value` in a module here. Its return type is the value's type,
and its docstring is what users read in the reference. A new module must be imported below.
"""

from cpo_plugin.policy.values import (  # noqa: F401  (importing a module declares its values)
    call,
    change,
    command,
    command_data,
    command_output,
    git,
    git_changes,
    git_history,
    git_refs,
    now,
    path,
    path_data,
    path_forms,
    path_work,
    path_zones,
    rules,
)
from cpo_plugin.policy.values.registry import VALUES, Subject

__all__ = ["VALUES", "Subject"]
