"""Shows what is wrong with policy files: errors, warnings, and what is skipped as untrusted."""

import re
from collections.abc import Iterable

from cpo_plugin.cli import output
from cpo_plugin.config import discovery
from cpo_plugin.language.links import is_foreign_link
from cpo_plugin.language.model import Fault
from cpo_plugin.system import display
from cpo_plugin.system.files import as_text

# Such as a no-break space, which would be an invisible cause of a fault.
_UNUSUAL_WHITESPACE = re.compile(r"[^\S \t]")


def in_order(faults: Iterable[Fault]) -> list[Fault]:
    """Return the faults by file and line, without duplicates."""
    return sorted(dict.fromkeys(faults), key=lambda fault: (fault.file, fault.line))


def source_line(fault: Fault) -> str:
    """Return the line that a fault is on. A link to a foreign file is never quoted."""
    content = discovery.read("bundle", "project", fault.file).content or b""
    if is_foreign_link(fault.file, content):
        return ""
    lines = as_text(content).split("\n")
    if not 1 <= fault.line <= len(lines):
        return ""
    return lines[fault.line - 1].rstrip()


def as_plain(fault: Fault) -> dict[str, str | int]:
    """Return a fault as `--json` prints it."""
    return {
        "file": fault.file,
        "line": fault.line,
        "severity": fault.severity,
        "message": fault.message,
        "source": source_line(fault),
    }


def as_text_lines(faults: Iterable[Fault]) -> str:
    """Return a `file:line: message` line for each fault."""
    return "\n".join(f"{_place(fault)}: {fault.message}" for fault in faults)


def show(faults: Iterable[Fault]) -> None:
    """Print each fault with the line that it is on."""
    for fault in faults:
        heading = f"{_place(fault)}: {fault.severity}: {fault.message}"
        output.say(heading, style=fault.severity, hang=2)
        line = _UNUSUAL_WHITESPACE.sub(_escape, source_line(fault)).strip()
        if line:
            output.say(f"{fault.line:>4} | {output.clipped(line, used=9)}", indent=2, style="quiet")


def show_untrusted(skipped: list[str]) -> None:
    """Print what is skipped because the project's files are not trusted."""
    if not skipped:
        return
    output.say("Skipped until you run `cpo trust`:", style="untrusted")
    for text in skipped:
        output.say(text, indent=2, hang=2)


def _place(fault: Fault) -> str:
    return f"{display.short_path(fault.file)}:{fault.line}"


def _escape(match: re.Match[str]) -> str:
    return ascii(match[0])[1:-1]
