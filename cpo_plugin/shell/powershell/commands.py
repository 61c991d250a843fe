"""A PowerShell call: a function, a cmdlet that takes a block, a .NET method or a program."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from tree_sitter import Node

from cpo_plugin.shell import invoke
from cpo_plugin.shell.analysis import Tree
from cpo_plugin.shell.output import ITEM, Output, listing, opaque
from cpo_plugin.shell.patterns import matches
from cpo_plugin.shell.powershell import cmdlets
from cpo_plugin.shell.powershell.syntax import split_list
from cpo_plugin.shell.scope import Scope
from cpo_plugin.shell.unknowns import known

if TYPE_CHECKING:
    from cpo_plugin.shell.powershell.walk import Walker

# Outside Windows these names are the real programs, which their flags give away.
_ALSO_PROGRAMS = ("rm", "cp", "mv", "cat", "ls", "tee", "sort", "rmdir")
_POSIX_FLAG = r"--\w.*|-[rRfvialhpn]{2,4}"
_NAME_TEST = (
    r"""(?i)\{?\s*(?:\$_\.)?(Name|Extension)\s+-(?:eq|like)\s+['"]?([^'"\s}]+)['"]?\s*\}?"""
)
_DOTNET = {
    **dict.fromkeys(("readalltext", "readalllines", "readallbytes", "readlines"), ("cat",)),
    **dict.fromkeys(("writealltext", "writealllines", "writeallbytes"), ("truncate",)),
    "appendalltext": ("tee", "-a"),
    "delete": ("rm", "-r"),
}


def call(walker: Walker, scope: Scope, name: str, nodes: list[Node]) -> Output:
    key = name.lower()
    words = [node for node in nodes if node.type != "command_argument_sep"]
    if key in ("%", "foreach", "foreach-object") and words:
        stdin = invoke.record_command(scope, ["ForEach-Object"], {}).stdin
        unknown = scope.analysis.unknown_from("$_", stdin.reads, filled=True)
        items = [line.replace(ITEM, unknown) for line in stdin.lines()]
        scope.stdin = None
        return walker.each(scope, "$_", items, words[-1])
    if key in ("?", "where", "where-object"):
        return _where(walker, scope, words)
    arguments = _arguments(walker, scope, nodes)
    if key in walker.functions and key not in scope.calling:
        return _function(walker, scope, key, arguments)
    if key in ("iex", "invoke-expression"):
        run = invoke.record_command(
            scope, ["Invoke-Expression", *(v for a in arguments for v in a)], {}
        )
        code = run.argv[-1] if arguments else run.stdin.literal()
        if code is None or not known(code) or scope.analysis.over_budget:
            return opaque()
        scope.analysis.trees[code] = Tree(code, [])
        inner = scope.fork()
        inner.via, inner.stdin = (*scope.via, "Invoke-Expression"), None
        return type(walker)(code).visit(inner, None)
    if key in ("cmd", "cmd.exe"):
        return _cmd(walker, scope, [value for values in arguments for value in values])
    if key in ("start-process", "saps"):
        return _start_process(walker, scope, arguments)
    is_posix = key in _ALSO_PROGRAMS and any(
        re.fullmatch(_POSIX_FLAG, "".join(a)) for a in arguments
    )
    if key in cmdlets.NAMES and not is_posix:
        return cmdlets.run_cmdlet(scope, cmdlets.NAMES[key], arguments)
    return walker.native(scope, name, arguments)


def _cmd(walker: Walker, scope: Scope, args: list[str]) -> Output:
    """`cmd /c …`, whose file commands have the same names as PowerShell's aliases."""
    run, output = invoke.record_command(scope, ["cmd", *args], {}), opaque()
    inner = run.child()
    for text in re.split(r"[&|]+", " ".join(args[1:]).replace("%USERPROFILE%", scope.home)):
        name, *words = [word.strip('"') for word in re.findall(r'"[^"]*"|\S+', text)] or [""]
        arguments = [["-Recurse"] if word.lower() == "/s" else [word] for word in words]
        if name.lower() in cmdlets.NAMES:
            kept = [word for word in arguments if not re.fullmatch(r"/\w", word[0])]
            output.extend(cmdlets.run_cmdlet(inner, cmdlets.NAMES[name.lower()], kept))
        elif name:
            output.extend(walker.native(inner, name, [[word] for word in words]))
    return output


def _start_process(walker: Walker, scope: Scope, arguments: list[list[str]]) -> Output:
    run = invoke.record_command(
        scope, ["Start-Process", *(v for values in arguments for v in values)], {}
    )
    bound = cmdlets.bind("Start-Process", arguments)
    words = [[word] for value in bound.get("ArgumentList", []) for word in value.split()]
    return walker.native(run.child(), bound["Path"][0], words) if bound.get("Path") else Output()


def _arguments(walker: Walker, scope: Scope, nodes: list[Node]) -> list[list[str]]:
    """The grammar splits `a, b` and `-Name:value` in more than one way, so they are rejoined."""
    arguments: list[list[str]] = []
    continues = False
    for node in nodes:
        text = walker.text(node).strip()
        if node.type == "command_argument_sep":
            if text == ":" and arguments and arguments[-1]:
                arguments[-1][-1] += ":"
            continue
        listed = text.startswith(",") or continues
        if node.type == "generic_token" and "," in text:
            values = [walker.bare(scope, piece) for piece in split_list(text)]
        else:
            values = walker.values(scope, _without_comma(node))
        if listed and arguments:
            arguments[-1] += values
        else:
            arguments.append(list(values))
        continues = text.endswith(",")
    return arguments


def _without_comma(node: Node) -> Node:
    inner = node
    while inner.child_count == 1:
        inner = inner.children[0]
    return inner.children[1] if inner.child_count == 2 and inner.children[0].type == "," else node


def _where(walker: Walker, scope: Scope, words: list[Node]) -> Output:
    """A plain test of the name is applied. Any other may let everything through."""
    stdin = invoke.record_command(scope, ["Where-Object"], {}).stdin
    test = re.fullmatch(_NAME_TEST, " ".join(map(walker.text, words)))
    if test is None or stdin.reads:
        for word in words:
            walker.visit(scope.fork(), word)
        return stdin
    pattern = "*" * (test[1].lower() == "extension") + test[2]

    def kept() -> list[str]:
        from cpo_plugin.shell.model import Reach

        names = []
        for line in stdin.lines():
            folder, name = os.path.split(line)
            if name in scope.analysis.selections:
                reach = Reach(test=lambda path: any(fits(part) for part in path.split("/")))
                names.append(scope.analysis.selection(folder, pattern, reach))
            elif not known(name) or fits(name):
                names.append(line)
        return names

    def fits(name: str) -> bool:
        return matches(pattern, name, ignore_case=True)

    return listing(kept)


def _function(walker: Walker, scope: Scope, name: str, arguments: list[list[str]]) -> Output:
    definition, inner = walker.functions[name], scope.fork()
    inner.calling = (*scope.calling, name)
    header = re.search(
        r"(?is)^[^{(]*\((.*?)\)|\bparam\s*\((.*?)\)\s*[\n;\w]", walker.text(definition)
    )
    names = re.findall(r"\$\w+", (header[1] or header[2] or "").lower()) if header else []
    given = [values for values in arguments if not "".join(values).startswith("-")]
    inner.variables |= dict(zip(names, given, strict=False))
    output = Output()
    for part in definition.named_children:
        if part.type == "script_block":
            output.extend(walker.visit(inner, part))
    return output


def dotnet(scope: Scope, owner: str, member: str, arguments: list[str]) -> Output:
    kind = owner.strip("[]").lower().removeprefix("system.")
    if kind == "io.path" and member in ("combine", "gettemppath"):
        return Output(os.path.join(*arguments or scope.get("TMPDIR") or ["/tmp"]) + "\n")
    if kind not in ("io.file", "io.directory") or member not in _DOTNET or not arguments:
        return opaque(scope.analysis.reads_in(arguments))
    run = invoke.record_command(scope, [f"{owner}::{member}", *arguments], {})
    return invoke.act_as(run, [*_DOTNET[member], "--", cmdlets.as_path(scope, arguments[0])])
