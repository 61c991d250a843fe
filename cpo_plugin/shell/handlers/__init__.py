"""Code for the programs whose behaviour a row of the table can't express.

A handler takes a `Run`, records the command's effects through it, and returns what the command
prints. `registry` says which program has which handler.

A hook needs few of these modules, so each is imported when it is first used as an attribute of
this package. The imports below are for mypy, which can then check every such use.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cpo_plugin.shell.handlers import archives as archives
    from cpo_plugin.shell.handlers import builtins as builtins
    from cpo_plugin.shell.handlers import copies as copies
    from cpo_plugin.shell.handlers import fanout as fanout
    from cpo_plugin.shell.handlers import filters as filters
    from cpo_plugin.shell.handlers import find as find
    from cpo_plugin.shell.handlers import generic as generic
    from cpo_plugin.shell.handlers import interpreters as interpreters
    from cpo_plugin.shell.handlers import keys as keys
    from cpo_plugin.shell.handlers import network as network
    from cpo_plugin.shell.handlers import patches as patches
    from cpo_plugin.shell.handlers import printers as printers
    from cpo_plugin.shell.handlers import search as search
    from cpo_plugin.shell.handlers import shells as shells
else:

    def __getattr__(name):
        """Import the module of this name."""
        try:
            return importlib.import_module(f"{__name__}.{name}")
        except ModuleNotFoundError as error:
            raise AttributeError(name) from error
