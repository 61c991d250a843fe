"""Action events from analysed shell text."""

from cpo_plugin.events.actions import FileRead, FileWrite, NetFetch, ShellExec
from cpo_plugin.events.call import Call
from cpo_plugin.events.contents import Contents
from cpo_plugin.events.lifecycle import ToolUse
from cpo_plugin.events.model import Data
from cpo_plugin.shell.model import Access, Fetch, Script
from cpo_plugin.system.files import read_text


def derive_shell(call: Call, script: Script, use: ToolUse) -> None:
    data = ShellExec(
        command=call.shell_text or "",
        commands=script.commands,
        redirects=script.redirects,
        background=use.tool_name == "Monitor"
        or bool(use.tool_input.get("run_in_background"))
        or any(command.background for command in script.commands),
    )
    parent = call.add("shell.exec", data, call.events[0])
    for effect in script.effects:
        if isinstance(effect, Fetch):
            fetch = NetFetch(tool=effect.command.program, url=effect.url, host=host_of(effect.url))
            call.add("net.fetch", fetch, parent, command=effect.command)
        else:
            name = "file.write" if effect.operation else "file.read"
            call.add(name, access_data(effect), parent, command=effect.command, access=effect)


def access_data(access: Access) -> Data:
    if access.operation is None:
        return FileRead(
            path=access.path,
            via=access.via,
            recursive=access.recursive,
            unknown=access.unknown,
            shown=access.shown,
        )
    return FileWrite(
        path=access.path,
        operation=access.operation,
        via=access.via,
        recursive=access.recursive,
        unknown=access.unknown,
        _contents=lambda: _contents(access),
    )


def _contents(access: Access) -> Contents:
    text, appends = access.text, access.operation == "append"
    return Contents(
        lambda: read_text(access.path),
        lambda before: (before() or "") + text if appends and text is not None else text,
        deleted=access.operation == "delete",
    )


def host_of(url: str) -> str | None:
    from urllib.parse import urlsplit

    # Browsers read a backslash as a slash, so `evil.example\@good.example` goes to the former.
    url = url.replace("\\", "/")
    try:
        host = urlsplit(url if "://" in url else f"//{url}").hostname
    except ValueError:
        return None
    return host.rstrip(".") if host else None
