"""Cmdlets, each given the effects of its POSIX twin."""

import os

from cpo_plugin.shell import invoke
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.patterns import escape
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.scope import Scope
from cpo_plugin.shell.unknowns import as_written, known

# Name: aliases, the parameters that can be given by position, and the twin.
CMDLETS = {
    "Remove-Item": ("rm ri del erase rd rmdir", "Path", "rm"),
    "Get-Content": ("cat gc type", "Path", "cat"),
    "Import-Csv": ("ipcsv", "Path", "cat"),
    "Format-Hex": ("fhx", "Path", "cat"),
    "Get-FileHash": ("", "Path", "sha256sum"),
    "Select-String": ("sls", "Pattern Path", "grep"),
    "Set-Content": ("sc", "Path Value", "write"),
    "Out-File": ("", "Path", "write"),
    "Export-Csv": ("epcsv", "Path", "write"),
    "Tee-Object": ("tee", "Path", "write"),
    "Add-Content": ("ac", "Path Value", "write"),
    "Clear-Content": ("clc", "Path", "write"),
    "New-Item": ("ni", "Path", "new"),
    "Copy-Item": ("cp copy cpi", "Path Destination", "cp"),
    "Move-Item": ("mv move mi", "Path Destination", "mv"),
    "Rename-Item": ("ren rni", "Path NewName", "mv"),
    "Set-Location": ("cd sl chdir", "Path", "cd"),
    "Push-Location": ("pushd", "Path", "pushd"),
    "Pop-Location": ("popd", "", "popd"),
    "Get-Location": ("pwd gl", "", "pwd"),
    "Get-ChildItem": ("ls dir gci", "Path Filter", "find"),
    "Get-Item": ("gi", "Path", "names"),
    "Resolve-Path": ("rvpa", "Path", "names"),
    "Join-Path": ("", "Path ChildPath", "join"),
    "Split-Path": ("", "Path", "dirname"),
    "Test-Path": ("", "Path", "test"),
    "Write-Output": ("echo write", "Value", "echo"),
    "Write-Host": ("", "Value", "echo"),
    "Invoke-WebRequest": ("iwr", "Uri", "curl"),
    "Invoke-RestMethod": ("irm", "Uri", "curl"),
    "Start-Process": ("", "Path ArgumentList", ""),
    "Measure-Object": ("measure", "", "wc"),
    "Out-Null": ("", "", "wc"),
    "Select-Object": ("select", "", "same"),
    "Sort-Object": ("sort", "", "same"),
}
NAMES = {alias.lower(): name for name, row in CMDLETS.items() for alias in (name, *row[0].split())}
_SAME_AS = {"LiteralPath": "Path", "FilePath": "Path", "InputObject": "Value", "Object": "Value"}
_SWITCHES = (
    "Recurse Force WhatIf Confirm Append Raw Quiet Wait NoNewline NoClobber File Directory Hidden"
    " PassThru Verbose SimpleMatch CaseSensitive NotMatch AllMatches List UseBasicParsing Parent"
    " Leaf Unique Descending NoTypeInformation Line"
)
_VALUED = (
    "Path LiteralPath FilePath Destination Value InputObject Object Pattern Filter Include Exclude"
    " Uri OutFile InFile NewName ChildPath Name ItemType ArgumentList"
)

# Parameters by their full name. A switch has no values.
Bound = dict[str, list[str]]


def bind(name: str, arguments: list[list[str]]) -> Bound:
    """Each argument is a list, since `a, b` is one. Parameter names may be cut short."""
    bound: Bound = {}
    loose, pending = [], arguments[::-1]
    while pending:
        argument = pending.pop()
        word = "".join(argument[:1])
        if not (word.startswith("-") and word[1:2].isalpha()):
            loose.append(argument)
            continue
        given = word[1:].rstrip(":").lower()
        candidates = (*_SWITCHES.split()[:2], "Path", *_SWITCHES.split(), *_VALUED.split())
        full = min(
            (c for c in candidates if c.lower().startswith(given)),
            key=lambda candidate: candidate.lower() != given,
            default=word[1:].rstrip(":"),
        )
        is_switch = full in _SWITCHES.split() or (full, name) == ("Name", "Get-ChildItem")
        values = pending.pop() if pending and (word.endswith(":") or not is_switch) else []
        if not is_switch or values != ["False"]:
            bound[_SAME_AS.get(full, full)] = [] if is_switch else values
    for parameter in CMDLETS[name][1].split():
        if parameter not in bound and loose:
            bound[parameter] = loose.pop(0)
    if loose and CMDLETS[name][2] in ("echo", "join"):
        rest = [value for argument in loose for value in argument]
        bound.setdefault(CMDLETS[name][1].split()[-1], []).extend(rest)
    return bound


def as_path(scope: Scope, text: str) -> str:
    text = text.replace("\\", "/")
    if text[1:2] == ":" and text[0].isalpha():  # a drive's root stands where ours does
        text = text[2:] or "/"
    return scope.home + text[1:] if text == "~" or text.startswith("~/") else text


def expand(scope: Scope, names: list[str]) -> list[str]:
    from cpo_plugin.shell.globs import expand_glob

    found = []
    for name in (as_path(scope, name) for name in names):
        pattern = escape(name).replace(r"\*", "*").replace(r"\?", "?")
        found += expand_glob(scope, pattern) if "*" in name or "?" in name else [name]
    return found


def run_cmdlet(scope: Scope, name: str, arguments: list[list[str]]) -> Output:
    run = invoke.record_command(scope, [name, *(v for values in arguments for v in values)], {})
    bound, twin = bind(name, arguments), CMDLETS[name][2]
    run.command.flags = [as_written(f"-{parameter}") for parameter in bound]
    run.command.values = {
        as_written(f"-{key}"): list(map(as_written, v)) for key, v in bound.items() if v
    }
    run.command.words = list(map(as_written, bound.get("Path", [])))
    if "WhatIf" in bound or any(path.lower().startswith("env:") for path in bound.get("Path", [])):
        return Output()
    if twin == "join":
        parts = [
            as_path(scope, part) for part in bound.get("Path", []) + bound.get("ChildPath", [])
        ]
        return Output("/".join(parts) + "\n")
    paths = expand(scope, bound.get("Path", []))
    piped = scope.stdin is not None and not paths
    if piped and (
        twin in ("rm", "cat", "cp", "mv", "names") or (twin == "grep" and not run.stdin.reads)
    ):
        paths = run.stdin.lines()
    if twin in ("write", "new"):
        return _write(run, name, bound, paths)
    if twin == "same":
        return run.stdin
    if twin == "names":
        return Output(*(scope.absolute(path) + "\n" for path in paths))
    if twin == "rm" and bound.keys() & {"Include", "Exclude", "Filter"}:
        roots = [
            os.path.dirname(path) or "." if path.endswith("*") else path
            for path in bound.get("Path", ["."])
        ]
        paths = invoke.act_as(run, _find(bound, [as_path(scope, root) for root in roots])).lines()
    output = invoke.act_as(run, _twin(scope, twin, bound, paths))
    run.command.words = list(map(as_written, bound.get("Path", [])))
    if twin == "echo":
        output.reads += run.stdin.reads
    return output


def _twin(scope: Scope, twin: str, bound: Bound, paths: list[str]) -> list[str]:
    recursive = ["-r"] * ("Recurse" in bound)
    if twin in ("cp", "mv"):
        folder = os.path.dirname(paths[0]) if paths and "NewName" in bound else ""
        target = (bound.get("Destination") or bound.get("NewName") or ["."])[0]
        careful = ["-n"] * (twin == "mv" and "Force" not in bound)
        return [
            twin,
            *recursive,
            *careful,
            "--",
            *paths,
            os.path.join(folder, as_path(scope, target)),
        ]
    if twin == "grep":
        patterns = [word for pattern in bound.get("Pattern", []) for word in ("-e", pattern)]
        flags = ["-q"] * ("Quiet" in bound) + ["-v"] * ("NotMatch" in bound)
        return ["grep", "-iE", *flags, *patterns, "--", *paths]
    if twin == "curl":
        files = {"-o": bound.get("OutFile", []), "-T": bound.get("InFile", [])}
        flags = [
            word
            for flag, names in files.items()
            for n in names
            for word in (flag, as_path(scope, n))
        ]
        return ["curl", *flags, "--", *bound.get("Uri", [])]
    if twin == "find":
        return _find(bound, paths or ["."])
    if twin == "test":
        return ["test", "-e", *paths]
    if twin == "echo":
        return ["printf", r"%s\n", *bound.get("Value", [])]
    if twin == "dirname" and "Leaf" in bound:
        twin = "basename"
    return [twin, *recursive, "--", *paths]


def _find(bound: Bound, roots: list[str]) -> list[str]:
    words = ["find", *roots] + ([] if "Recurse" in bound else ["-maxdepth", "1"])
    # A folder stands for what is in it, and a file for itself.
    for root in roots:
        words += ["!", "(", "-path", escape(root), "-type", "d", ")"]
    if "Force" not in bound and "Hidden" not in bound:
        words += ["!", "-path", "*/.git", "!", "-path", "*/.git/*"]
    if names := bound.get("Filter", []) + bound.get("Include", []):
        words += ["(", "-false", *(word for name in names for word in ("-o", "-iname", name)), ")"]
    words += [word for name in bound.get("Exclude", []) for word in ("!", "-iname", name)]
    return words + ["-type", "f"] * ("File" in bound) + ["-type", "d"] * ("Directory" in bound)


def _write(run: Run, name: str, bound: Bound, paths: list[str]) -> Output:
    values = bound.get("Value")
    content = run.stdin if values is None else Output("".join(value + "\n" for value in values))
    content.reads += run.analysis.reads_in(values or [])
    folder = "".join(bound.get("ItemType", [])).lower().startswith("d")
    keeps = "NoClobber" in bound or (name == "New-Item" and (folder or "Force" not in bound))
    appends = name == "Add-Content" or "Append" in bound
    for path in paths or (["."] if "Name" in bound else []):
        path = os.path.join(path, *bound.get("Name", [])[:1])
        # `(Get-Content x) … | Set-Content x` reads the file to its end first.
        edits = known(path) and run.resolve(path) in [read.path for read in content.reads]
        run.write(
            path,
            "append" if appends else "create" if keeps else "edit" if edits else "overwrite",
            content=content,
            folder=folder,
        )
    return content if name == "Tee-Object" else opaque()
