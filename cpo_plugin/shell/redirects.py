"""Redirections and heredocs."""

from collections.abc import Callable

from cpo_plugin.shell import access, words
from cpo_plugin.shell.model import Redirect
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.scope import Scope
from cpo_plugin.shell.shfmt import Node
from cpo_plugin.shell.unknowns import as_written, known, unknown_text

_SOCKETS = ("/dev/tcp/", "/dev/udp/")
_TERMINAL = ("/dev/stderr", "/dev/tty", "/dev/fd/2")


def redirected(scope: Scope, node: Node, visit: Callable[[Scope, Node], Output]) -> Output:
    script, outer_stdin = scope.analysis.script, scope.stdin
    # Targets are opened before the command runs, so a `cd` in it does not move them.
    opener = scope.fork()
    sinks: list[tuple[str, str, bool]] = []
    inputs = []
    for redirect in node["Redirs"]:
        operator, number = redirect["Op"], redirect.get("N", {}).get("Value", "")
        fd = int(number[:9]) if number.isdecimal() else None
        if number.startswith("{"):  # `{name}<file` assigns the descriptor to a variable
            name = number.strip("{}").partition("[")[0]
            scope.set(name, unknown_text(f"${name}", filled=True))
        if operator.startswith("<<"):
            target = words.source_of(scope, redirect["Word"])
            if operator == "<<<":
                text = words.string(scope, redirect["Word"]) + "\n"
            else:
                text = words.heredoc(scope, redirect)
            scope.stdin = Output(text, reads=scope.analysis.reads_in([text]))
        else:
            target, *others = words.fields(scope, redirect["Word"]) or [""]
            if others or not known(target) or target.startswith(_SOCKETS):
                scope.analysis.mark_incomplete()
            if operator in ("<", "<>"):
                inputs.append(access.read(opener, target, "<", None))
                scope.stdin = inputs[-1]
                if scope.zsh and len(inputs) > 1:  # it reads them all, in turn
                    scope.stdin = opaque(read for stream in inputs for read in stream.reads)
            if operator == ">&" and (target.rstrip("-").isdecimal() or target == "-"):
                if not number or fd == 1:
                    sinks.append((">", "/dev/null" if target == "-" else "/dev/stderr", True))
            elif operator not in ("<", "<&"):
                takes_stdout = (fd == 1 or not number) and operator != "<>"
                # Where a wildcard or braces give several names, zsh writes to each.
                targets = [target, *others] if scope.may_be_zsh else [target]
                sinks += [(operator, name, takes_stdout) for name in targets]
        script.redirects.append(Redirect(op=operator, fd=fd, target=as_written(target)))
    first, stdin = len(script.commands), scope.stdin
    # A redirection alone prints its input in `$(<file)`, and anywhere in zsh.
    output = visit(scope, node["Cmd"]) if "Cmd" in node else Output()
    if "Cmd" not in node and inputs and stdin:
        output.extend(stdin)
    scope.stdin = outer_stdin
    ran = script.commands[first:]
    own = [command for command in ran if len(command.via) == len(scope.via)]
    command = own[-1] if own else None
    for read in (read for stream in inputs for read in stream.reads):
        read.command = read.command or command
    for operator, target, takes_stdout in sinks:
        if takes_stdout and target in ("/dev/stdout", "/dev/fd/1"):
            continue
        if takes_stdout and (target in _TERMINAL or target.startswith((*_SOCKETS, "/dev/fd/"))):
            output.show()
        appends = ">>" in operator or operator == "<>"
        content = Output(*output.parts, reads=output.reads) if takes_stdout else None
        operation: access.Change = "append" if appends else "overwrite"
        access.write(opener, target, operation, operator, command, content=content)
        if takes_stdout:
            output.parts, output.reads = [], []
    return output
