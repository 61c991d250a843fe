"""CPO: rules as TOML, enforced on every Claude Code hook."""

from cpo_plugin import moved

__version__ = "0.2.0"

moved.install()
