"""What `test`, `[` and `[[` tell."""

from cpo_plugin.shell.output import Output
from cpo_plugin.shell.scope import Scope
from cpo_plugin.shell.unknowns import known
from cpo_plugin.system.spelling import real_path


def judge_test(scope: Scope, args: list[str]) -> Output:
    if args[:1] == ["!"] and len(args) < 6:
        output = judge_test(scope, args[1:])
        output.negate()
        return output
    output = Output()
    output.is_test = True
    if not all(map(known, args)):
        return output
    if len(args) == 2 and args[0] in ("-e", "-f", "-d", "-s", "-r"):
        if known(path := scope.absolute(args[1])) and "\0" not in path:
            output.absent_if = {False: real_path(path)}
    elif len(args) == 2 and args[0] in ("-n", "-z"):
        output.truth = bool(args[1]) == (args[0] == "-n")
    elif len(args) == 3 and args[1] in ("=", "==", "!=") and not set(args[2]) & set("*?["):
        output.truth = (args[0] == args[2]) == (args[1] != "!=")
    return output
