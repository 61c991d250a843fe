"""`secrets.posted`: the secrets in what is sent to other people and machines."""

import re
from collections.abc import Iterator

from cpo_plugin.events.actions import McpCall, NetFetch
from cpo_plugin.language.operators import texts_in
from cpo_plugin.language.values.registry import ASKS_GIT, Subject, value
from cpo_plugin.language.values.secret_commits import text_on_disk
from cpo_plugin.secrets.leaving import describe
from cpo_plugin.shell.excerpts import at_most
from cpo_plugin.shell.model import Command

_OWN_MACHINE = r"localhost|.*\.localhost|127\.[\d.]+|0\.0\.0\.0|::1"
# These say who asks, which is what a key is for.
_LOGIN_FLAGS = ("-H", "--header", "-u", "--user", "-b", "--cookie", "--oauth2-bearer", "--password")


@value("secrets.posted", ASKS_GIT)
def posted(subject: Subject) -> list[str]:
    """The names of the secrets in a commit's or an issue's text, a request to another machine, an
    upload, a web search or an MCP call. A key in a header, or one that a request takes from a
    variable, is in use and doesn't count."""
    secrets = subject.call.secrets
    command = subject.command
    data = subject.event.data
    names: list[str] = []
    # Tokens count only in what people will read. A request may well be meant for their issuer.
    if command:
        names += filter(secrets.names.is_secret_variable, command.message_variables)
        message = subject.get("command.message") or ""
        sent = "\n".join(_sent_by(subject, command))
    elif isinstance(data, NetFetch):
        message = data.query or ""
        sent = "" if _is_own_machine(data) else data.url or ""
    else:
        message = ""
        sent = "\n".join(texts_in(data.input)) if isinstance(data, McpCall) else ""
    for found in secrets.find(f"{message}\n{sent}"):
        if found.sources:
            names.append(describe(found.sources[0], subject.call.session.project))
        elif found.span[0] < len(message):
            names.append("a token or a private key")
    return list(dict.fromkeys(names))


def _sent_by(subject: Subject, command: Command) -> Iterator[str]:
    events = [event for event in subject.call.events if event.command is command]
    requests = [event.data for event in events if isinstance(event.data, NetFetch)]
    if requests and all(map(_is_own_machine, requests)):
        return
    if requests or command.begins_with(["gh", "api"]):
        logins = command.values_of(*_LOGIN_FLAGS) or []
        for text in (*command.args, command.stdin or ""):
            if not any(login in text for login in logins):
                yield re.sub(r"://[^\s/]*@", "://", text)
    for event in subject.call.events:
        read = event.access
        if read is None or not read.sent:
            continue
        text = text_on_disk(read.path)
        for steps in read.views:
            yield at_most(steps, text)


def _is_own_machine(request: NetFetch) -> bool:
    return re.fullmatch(_OWN_MACHINE, request.host or "") is not None
