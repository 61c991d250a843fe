"""A repository can make a policy file a link to any file, which a fault would then quote."""

import os
import re
import tomllib

FOREIGN_LINK = (
    "this is a link to a file that is not one of CPO's, so it is neither read nor shown."
    " Point it at a bundle or a cpo.toml, or remove it."
)
_TOP_LEVEL_KEYS = frozenset(
    {"version", "description", "enabled", "options", "policy"}
    | {"enable", "disable", "observe", "onError", "programs"}
)


def is_foreign_link(path: str, content: bytes) -> bool:
    """Whether `path` leads through a link to something that is no bundle and no cpo.toml."""
    folder = os.path.dirname(path)
    if not any(map(os.path.islink, (path, folder, os.path.dirname(folder)))):
        return False
    text = content.decode("utf-8-sig", "replace")
    has_policies = re.search(r"(?m)^[ \t]*\[\[[ \t]*policy[ \t]*\]\]", text)
    if has_policies or os.path.basename(os.path.realpath(path)) == "cpo.toml":
        return False
    try:
        return not set(tomllib.loads(text)) <= _TOP_LEVEL_KEYS
    except (ValueError, RecursionError):
        return True
