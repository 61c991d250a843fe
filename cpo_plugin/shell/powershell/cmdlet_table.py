"""The cmdlets that CPO knows, and how their arguments are bound to parameters."""

from typing import NamedTuple

from cpo_plugin.shell.powershell.reader import Arguments, flatten


class Cmdlet(NamedTuple):
    """One row of the table. The lists are separated by spaces."""

    # The POSIX program with the same effects, or a kind of effect that `cmdlets.py` spells out.
    # Empty if it has none on files.
    twin: str
    # The parameters that can be given without their names, in order.
    positional: str = ""
    aliases: str = ""


CMDLETS = {
    "Remove-Item": Cmdlet("rm", positional="Path", aliases="rm ri del erase rd rmdir"),
    "Get-Content": Cmdlet("cat", positional="Path", aliases="cat gc type"),
    "Import-Csv": Cmdlet("cat", positional="Path", aliases="ipcsv"),
    "Format-Hex": Cmdlet("cat", positional="Path", aliases="fhx"),
    "Get-FileHash": Cmdlet("sha256sum", positional="Path"),
    "Select-String": Cmdlet("grep", positional="Pattern Path", aliases="sls"),
    "Set-Content": Cmdlet("write", positional="Path Value", aliases="sc"),
    "Out-File": Cmdlet("write", positional="Path"),
    "Export-Csv": Cmdlet("write", positional="Path", aliases="epcsv"),
    "Tee-Object": Cmdlet("write", positional="Path", aliases="tee"),
    "Add-Content": Cmdlet("write", positional="Path Value", aliases="ac"),
    "Clear-Content": Cmdlet("write", positional="Path", aliases="clc"),
    "New-Item": Cmdlet("new", positional="Path", aliases="ni"),
    "Copy-Item": Cmdlet("cp", positional="Path Destination", aliases="cp copy cpi"),
    "Move-Item": Cmdlet("mv", positional="Path Destination", aliases="mv move mi"),
    "Rename-Item": Cmdlet("mv", positional="Path NewName", aliases="ren rni"),
    "Set-Location": Cmdlet("cd", positional="Path", aliases="cd sl chdir"),
    "Push-Location": Cmdlet("pushd", positional="Path", aliases="pushd"),
    "Pop-Location": Cmdlet("popd", aliases="popd"),
    "Get-Location": Cmdlet("pwd", aliases="pwd gl"),
    "Get-ChildItem": Cmdlet("find", positional="Path Filter", aliases="ls dir gci"),
    "Get-Item": Cmdlet("names", positional="Path", aliases="gi"),
    "Resolve-Path": Cmdlet("names", positional="Path", aliases="rvpa"),
    "Join-Path": Cmdlet("join", positional="Path ChildPath"),
    "Split-Path": Cmdlet("dirname", positional="Path"),
    "Test-Path": Cmdlet("test", positional="Path"),
    "Write-Output": Cmdlet("echo", positional="Value", aliases="echo write"),
    "Write-Host": Cmdlet("echo", positional="Value"),
    "Invoke-WebRequest": Cmdlet("curl", positional="Uri", aliases="iwr"),
    "Invoke-RestMethod": Cmdlet("curl", positional="Uri", aliases="irm"),
    "Start-Process": Cmdlet("", positional="Path ArgumentList"),
    "Get-Process": Cmdlet("", positional="Name", aliases="gps"),
    "Stop-Process": Cmdlet("", positional="Id", aliases="spps"),
    "Stop-Computer": Cmdlet(""),
    "Restart-Computer": Cmdlet(""),
    "Unregister-ScheduledTask": Cmdlet(""),
    "Format-Volume": Cmdlet(""),
    "Clear-Disk": Cmdlet(""),
    "Measure-Object": Cmdlet("wc", aliases="measure"),
    "Out-Null": Cmdlet("wc"),
    "Select-Object": Cmdlet("same", aliases="select"),
    "Sort-Object": Cmdlet("same", aliases="sort"),
}
# Each cmdlet by its lower-case name and by its aliases.
NAMES = {
    alias.lower(): name for name, row in CMDLETS.items() for alias in (name, *row.aliases.split())
}

_SAME_AS = {
    "LiteralPath": "Path",
    "FilePath": "Path",
    "InputObject": "Value",
    "Object": "Value",
    "ProcessName": "Name",
}
_SWITCHES = (
    "Recurse Force WhatIf Confirm Append Raw Quiet Wait NoNewline NoClobber File Directory Hidden"
    " PassThru Verbose SimpleMatch CaseSensitive NotMatch AllMatches List UseBasicParsing Parent"
    " Leaf Unique Descending NoTypeInformation Line"
)
_VALUED = (
    "Path LiteralPath FilePath Destination Value InputObject Object Pattern Filter Include Exclude"
    " Uri OutFile InFile NewName ChildPath Name ItemType ArgumentList Id ProcessName"
)
# A shortened name means the first of these that it begins.
_PARAMETERS = ("Recurse", "Force", "Path", *_SWITCHES.split(), *_VALUED.split())

# Each parameter's values, by its full name. A switch has none.
Bound = dict[str, list[str]]


def bind(name: str, arguments: Arguments) -> Bound:
    """Give each argument of the cmdlet `name` to its parameter."""
    bound, unnamed = _bind_named(name, arguments)
    cmdlet = CMDLETS[name]
    positional = cmdlet.positional.split()
    for parameter in positional:
        if parameter not in bound and unnamed:
            bound[parameter] = unnamed.pop(0)
    if unnamed and cmdlet.twin in ("echo", "join"):
        # The last parameter of these takes all the remaining arguments.
        bound.setdefault(positional[-1], []).extend(flatten(unnamed))
    return bound


def _bind_named(name: str, arguments: Arguments) -> tuple[Bound, Arguments]:
    """Return the parameters that are given by name, and the other arguments."""
    bound: Bound = {}
    unnamed = []
    remaining = iter(arguments)
    for argument in remaining:
        word = argument[0] if argument else ""
        if not (word.startswith("-") and word[1:2].isalpha()):
            unnamed.append(argument)
            continue
        parameter = _full_name(word[1:].rstrip(":"))
        key = _SAME_AS.get(parameter, parameter)
        is_switch = parameter in _SWITCHES.split() or (name, parameter) == ("Get-ChildItem", "Name")
        if not is_switch:
            bound[key] = next(remaining, [])
        elif not word.endswith(":") or next(remaining, []) != ["False"]:  # as in `-Force:$false`
            bound[key] = []
    return bound, unnamed


def _full_name(given: str) -> str:
    """Return the parameter that a name means, in any case and perhaps cut short."""
    candidates = [name for name in _PARAMETERS if name.lower().startswith(given.lower())]
    for name in candidates:
        if len(name) == len(given):
            return name
    return candidates[0] if candidates else given
