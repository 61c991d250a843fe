"""`call.*`: values about the whole tool call, whichever of its events a policy is on."""

import re
import zlib

from cpo_plugin.events import writing
from cpo_plugin.events.actions import McpCall
from cpo_plugin.events.fields import named_texts
from cpo_plugin.events.lifecycle import ToolError
from cpo_plugin.language.values.registry import PARSES, READS_DISK, Subject, value
from cpo_plugin.shell.model import with_scripts

_DATABASE_INPUT = r"(?i)sql|quer(?:y|ies)|statement|cypher|ddl"


@value("call.mayWrite", PARSES)
def may_write(subject: Subject) -> bool:
    """Whether the tool call may change a file. False only if it is known to do no such thing."""
    return writing.may_write(subject.call)


@value("call.programs", PARSES)
def programs(subject: Subject) -> list[str]:
    """The names of all the programs and scripts that the call's shell text runs."""
    script = subject.call.script
    names = []
    for command in with_scripts(script.commands) if script else ():
        names += [*command.via, command.program]
    return list(dict.fromkeys(names))


@value("call.statements", PARSES)
def statements(subject: Subject) -> list[str]:
    """What an MCP call gives a database, in inputs with names such as `sql` and `query`. They have
    the form of `command.statements`."""
    from cpo_plugin.shell.statements import lasting, split  # late: few calls use a database

    data = subject.event.data
    fields = named_texts(data.input) if isinstance(data, McpCall) else ()
    texts = [text for name, text in fields if re.search(_DATABASE_INPUT, name)]
    return lasting([statement for text in texts for statement in split(text)])


@value("call.failure", PARSES)
def failure(subject: Subject) -> str | None:
    """On `tool.error`: a checksum of the call and its error, less the error's numbers. It is the
    same when the same call fails in the same way."""
    call = subject.call
    if not isinstance(call.data, ToolError):
        return None
    # Times, ports and process ids differ from one try to the next.
    error = re.sub(r"\d+", "", call.data.error)
    parts = (call.data.tool_name, call.shell_text or call.data.tool_input, error)
    return f"{zlib.crc32(ascii(parts).encode()):08x}"


@value("session.attended", READS_DISK)
def attended(subject: Subject) -> bool:
    """False where nobody can answer a question, as under `claude -p`."""
    return subject.call.attended
