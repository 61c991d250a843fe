"""Key tools, whose flags decide whether a private key is shown, replaced or only used."""

from cpo_plugin.shell.handlers.generic import by_table
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.run import Run

_INSPECTS = ("-y", "-l", "-e", "-i", "-B", "-F", "-R", "-L", "-H", "-Y", "-s", "-Q", "-r", "-A")


def ssh_keygen(run: Run) -> Output:
    options, name = run.options, run.options.value("-f")
    if name and options.has(*_INSPECTS):
        run.read(name)
    elif name:
        run.write(name, "edit" if options.has("-p", "-c") else "overwrite")
    return opaque()


def openssl_key(run: Run) -> Output:
    output = by_table(run)
    return opaque() if run.options.has("-noout") and not run.options.has("-text") else output
