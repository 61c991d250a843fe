"""The values that policies read. To add one, write a decorated function in a module here."""

from cpo_plugin.policy.values import (
    command,
    git,
    git_refs,
    path,
    path_forms,
    path_work,
    path_zones,
    rules,
)
from cpo_plugin.policy.values.registry import VALUES, Subject

__all__ = [
    "VALUES",
    "Subject",
    "command",
    "git",
    "git_refs",
    "path",
    "path_forms",
    "path_work",
    "path_zones",
    "rules",
]
