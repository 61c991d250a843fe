"""Says which program has which handler."""

from collections.abc import Callable
from importlib import import_module

from cpo_plugin.shell import handlers
from cpo_plugin.shell.options import Options
from cpo_plugin.shell.output import Output
from cpo_plugin.shell.run import Run

Handler = Callable[[Run], Output]


def _load_git() -> Handler:
    # Late, so that a hook with no git command loads none of that package.
    from cpo_plugin.shell.git.command import git

    return git


def _recipes(module: str, name: str) -> Handler:
    handler: Handler = getattr(import_module(f"cpo_plugin.shell.recipes.{module}"), name)
    return handler


# By the name of the program's row, which is the first in its key. Each value is a function that
# returns the handler, so that its module is imported only when that program is seen.
HANDLERS: dict[str, Callable[[], Handler]] = {
    # Builtins
    "cd": lambda: handlers.builtins.change_folder,
    "popd": lambda: handlers.builtins.pop_folder,
    "set": lambda: handlers.builtins.set_options,
    "shopt": lambda: handlers.builtins.shopt,
    "setopt": lambda: handlers.builtins.setopt,
    "shift": lambda: handlers.builtins.shift,
    "unset": lambda: handlers.builtins.unset,
    "read": lambda: handlers.builtins.read,
    "mapfile": lambda: handlers.builtins.mapfile,
    "test": lambda: handlers.builtins.test,
    "exit": lambda: handlers.builtins.leave,
    "true": lambda: handlers.builtins.nothing,
    "alias": lambda: handlers.builtins.redefine,
    # Printers
    "echo": lambda: handlers.printers.echo,
    "printf": lambda: handlers.printers.printf,
    "pwd": lambda: handlers.printers.pwd,
    "dirname": lambda: handlers.printers.dirname,
    "basename": lambda: handlers.printers.basename,
    "realpath": lambda: handlers.printers.realpath,
    "mktemp": lambda: handlers.printers.mktemp,
    "ls": lambda: handlers.printers.ls,
    "printenv": lambda: handlers.printers.printenv,
    # Programs that run code
    "sh": lambda: handlers.shells.shell,
    "source": lambda: handlers.shells.source,
    "eval": lambda: handlers.shells.evaluate,
    "script": lambda: handlers.shells.script,
    "trap": lambda: handlers.shells.trap,
    "pwsh": lambda: handlers.shells.powershell,
    "python": lambda: handlers.interpreters.python,
    "node": lambda: handlers.interpreters.node,
    "deno eval": lambda: handlers.interpreters.node,
    "php": lambda: handlers.interpreters.perl,
    "perl": lambda: handlers.interpreters.perl,
    # Task runners
    "npm": lambda: _recipes("packages", "manager"),
    "pnpm": lambda: _recipes("packages", "manager"),
    "yarn": lambda: _recipes("packages", "manager"),
    "bun": lambda: _recipes("packages", "manager"),
    "npm-run-all": lambda: _recipes("packages", "helper"),
    "concurrently": lambda: _recipes("packages", "concurrently"),
    "make": lambda: _recipes("makefile", "make"),
    "just": lambda: _recipes("justfile", "just"),
    # Programs that run a command for many files
    "xargs": lambda: handlers.fanout.xargs,
    "parallel": lambda: handlers.fanout.parallel,
    "find": lambda: handlers.find.find,
    "fd": lambda: handlers.find.fd,
    # Searchers and filters
    "grep": lambda: handlers.search.grep,
    "rg": lambda: handlers.search.ripgrep,
    "ag": lambda: handlers.search.ripgrep,
    "cat": lambda: handlers.filters.cat,
    "head": lambda: handlers.filters.head,
    "sort": lambda: handlers.filters.sort,
    "tr": lambda: handlers.filters.translate,
    "cut": lambda: handlers.filters.cut,
    "sed": lambda: handlers.filters.sed,
    "awk": lambda: handlers.filters.awk,
    "jq": lambda: handlers.filters.jq,
    # Programs that change files
    "mkdir": lambda: handlers.copies.mkdir,
    "cp": lambda: handlers.copies.copy,
    "ditto": lambda: handlers.copies.ditto,
    "install": lambda: handlers.copies.install,
    "mv": lambda: handlers.copies.move,
    "ln": lambda: handlers.copies.link,
    "rsync": lambda: handlers.copies.sync,
    "scp": lambda: handlers.copies.sync,
    "aws s3 cp": lambda: handlers.copies.sync,
    "dd": lambda: handlers.copies.dd,
    "tar": lambda: handlers.archives.tar,
    "zip": lambda: handlers.archives.zip_files,
    "unzip": lambda: handlers.archives.unzip,
    "gzip": lambda: handlers.archives.compress,
    "patch": lambda: handlers.patches.patch,
    "apply_patch": lambda: handlers.patches.agents_patch,
    # Keys, the network and git
    "ssh-keygen": lambda: handlers.keys.ssh_keygen,
    "openssl rsa": lambda: handlers.keys.openssl_key,
    "curl": lambda: handlers.network.curl,
    "wget": lambda: handlers.network.wget,
    "http": lambda: handlers.network.httpie,
    "git": _load_git,
}


def handler_for(options: Options) -> Handler:
    """Choose the subcommand's handler, or else the program's, or else the one that reads a row."""
    for entry in (options.entry, options.program):
        if entry.name in HANDLERS:
            return HANDLERS[entry.name]()
    return handlers.generic.by_table
