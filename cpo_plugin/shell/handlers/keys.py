"""Key tools, whose flags decide whether a private key is shown, replaced or only used."""

from cpo_plugin.shell.handlers.generic import by_table
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.run import Run

# With one of these, ssh-keygen makes no new key.
_USES_KEY = ("-y", "-l", "-e", "-i", "-B", "-F", "-R", "-L", "-H", "-Y", "-s", "-Q", "-r", "-A")
# These change a key's passphrase or comment.
_EDITS_KEY = ("-p", "-c")


def ssh_keygen(run: Run) -> Output:
    """Record what happens to the key that `-f` names."""
    name = run.options.value("-f")
    if not name:
        return opaque()
    if run.options.has(*_USES_KEY):
        run.read(name)
    elif run.options.has(*_EDITS_KEY):
        run.write(name, "edit")
    else:
        run.write(name, "overwrite")
    return opaque()


def openssl_key(run: Run) -> Output:
    """Follow the row, except that `-noout` without `-text` prints no part of the key."""
    output = by_table(run)
    if run.options.has("-noout") and not run.options.has("-text"):
        return opaque()
    return output
