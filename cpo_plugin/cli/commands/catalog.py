"""`cpo catalog`: all that a policy can name."""

from fnmatch import fnmatchcase

import click

from cpo_plugin.cli import output
from cpo_plugin.cli.reference import declarations
from cpo_plugin.cli.reference.declarations import Json
from cpo_plugin.policy.document import closest


def _topics() -> list[str]:
    whole = declarations.catalog()
    return [*whole, *dict.fromkeys(entry["name"] for part in whole.values() for entry in part)]


@click.command("catalog")
@click.argument(
    "topics",
    nargs=-1,
    metavar="[TOPIC]...",
    shell_complete=lambda _c, _p, start: [name for name in _topics() if name.startswith(start)],
)
@output.json_option
def command(topics: tuple[str, ...], as_json: bool) -> None:
    """List the events, values, tests, effects and keys.

    A TOPIC is one of those five words, a name such as file.write, a hook such as PreToolUse, or
    a family such as git.
    """
    whole = declarations.catalog()
    for topic in topics:
        if not any(_is_about(topic, part, e) for part, entries in whole.items() for e in entries):
            match = closest(topic, _topics())
            hint = f'Did you mean "{match}"?' if match else f"Try one of: {', '.join(whole)}."
            raise output.Misuse(f'unknown topic "{topic}". {hint}')
    chosen = {
        part: [e for e in entries if not topics or any(_is_about(t, part, e) for t in topics)]
        for part, entries in whole.items()
    }
    if as_json:
        output.print_json(chosen)
        return
    for part, entries in chosen.items():
        if entries:
            output.say(part.capitalize(), style="title")
            output.table((_row(part, entry) for entry in entries), 2, widest=20)
            output.say()


def _is_about(topic: str, part: str, entry: Json) -> bool:
    named = fnmatchcase(entry["name"], topic) or entry["name"].startswith(f"{topic}.")
    return named or topic in (part, entry.get("hook"), entry.get("table"))


def _row(part: str, entry: Json) -> tuple[str, str]:
    name, lines = entry["name"], [entry["description"]]
    if part == "events":
        lines += _event_lines(entry)
    elif part in ("values", "keys"):
        lines = [f"({entry['type']}) {entry['description']}"]
        name = f"{entry['table']}: {name}" if part == "keys" else name
    else:
        lines.append(f"takes: {entry['takes']}")
    if entry.get("needsTrust"):
        lines.append("In a project it needs `cpo trust`.")
    return name, "\n".join(lines)


def _event_lines(event: Json) -> list[str]:
    if event["unregistered"]:
        return [f"Never raised: {event['unregistered']}."]
    fields = ", ".join(f"{name} ({shape})" for name, shape in event["fields"].items())
    origin = f"hook: {event['hook']}" if event["hook"] else f"from: {', '.join(event['sources'])}"
    return [origin, f"data: {fields}", f"then: {', '.join(event['effects'])}"]
