"""Faults as people read them: place, message, and the line itself."""

import re
from collections.abc import Iterable

from cpo_plugin.cli import output
from cpo_plugin.policy import sources
from cpo_plugin.policy.links import is_foreign_link
from cpo_plugin.policy.model import Fault
from cpo_plugin.system.files import as_text


def in_order(faults: Iterable[Fault]) -> list[Fault]:
    return sorted(dict.fromkeys(faults), key=lambda fault: (fault.file, fault.line))


def source_line(fault: Fault) -> str:
    content = sources.read("bundle", "project", fault.file).content or b""
    if is_foreign_link(fault.file, content):
        return ""
    return "".join(as_text(content).split("\n")[fault.line - 1 : fault.line]).rstrip()


def as_plain(fault: Fault) -> dict[str, str | int]:
    return {
        "file": fault.file,
        "line": fault.line,
        "severity": fault.severity,
        "message": fault.message,
        "source": source_line(fault),
    }


def as_text_lines(faults: Iterable[Fault]) -> str:
    return "\n".join(f"{output.short(f.file)}:{f.line}: {f.message}" for f in faults)


def show(faults: Iterable[Fault]) -> None:
    for fault in faults:
        place = f"{output.short(fault.file)}:{fault.line}"
        output.say(f"{place}: {fault.severity}: {fault.message}", style=fault.severity, hang=2)
        # A no-break space is a fault that nobody could see.
        line = re.sub(r"[^\S \t]", lambda odd: ascii(odd[0])[1:-1], source_line(fault)).strip()
        if line:
            output.say(f"{fault.line:>4} | {output.clipped(line, 9)}", 2, "quiet")
