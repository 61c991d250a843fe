"""`cpo catalog`: all that a policy can name."""

from collections.abc import Iterable

import click

from cpo_plugin.cli import output
from cpo_plugin.cli.options import complete_from
from cpo_plugin.cli.output import Json
from cpo_plugin.cli.reference import declarations
from cpo_plugin.language.document import unknown
from cpo_plugin.paths import wildcards

# Entries by section: "events", "values", "tests", "effects" and "keys".
Catalog = dict[str, list[Json]]


def _all_topics() -> list[str]:
    catalog = declarations.catalog()
    names = [entry["name"] for entries in catalog.values() for entry in entries]
    return [*catalog, *dict.fromkeys(names)]


@click.command("catalog")
@click.argument("topics", nargs=-1, metavar="[TOPIC]...", shell_complete=complete_from(_all_topics))
@output.json_option
def command(topics: tuple[str, ...], as_json: bool) -> None:
    """List the events, values, tests, effects and keys.

    A TOPIC is one of those five words, a name such as file.write, a hook such as PreToolUse, or
    a family such as git.
    """
    catalog = declarations.catalog()
    for topic in topics:
        if not any(_select(catalog, [topic]).values()):
            raise unknown("topic", topic, _all_topics())
    if topics:
        catalog = _select(catalog, topics)

    if as_json:
        output.print_json(catalog)
        return
    for section, entries in catalog.items():
        if entries:
            output.say(section.capitalize(), style="title")
            output.table((_row(section, entry) for entry in entries), indent=2, widest=20)
            output.say()


def _select(catalog: Catalog, topics: Iterable[str]) -> Catalog:
    """Return the entries that are about any of the topics."""
    selected: Catalog = {section: [] for section in catalog}
    for section, entries in catalog.items():
        for entry in entries:
            if any(_is_about(topic, section, entry) for topic in topics):
                selected[section].append(entry)
    return selected


def _is_about(topic: str, section: str, entry: Json) -> bool:
    if topic in (section, entry.get("hook"), entry.get("table")):
        return True
    name: str = entry["name"]
    return wildcards.matches(topic, name) or name.startswith(f"{topic}.")


def _row(section: str, entry: Json) -> tuple[str, str]:
    """Return an entry's name and its description."""
    name = entry["name"]
    if section == "keys":
        name = f"{entry['table']}: {name}"

    if section == "events":
        lines = [entry["description"], *_event_details(entry)]
    elif section in ("values", "keys"):
        lines = [f"({entry['type']}) {entry['description']}"]
    else:
        lines = [entry["description"], f"takes: {entry['takes']}"]
    if entry.get("needsTrust"):
        lines.append("In a project it needs `cpo trust`.")
    return name, "\n".join(lines)


def _event_details(event: Json) -> list[str]:
    if event["unregistered"]:
        return [f"Never raised: {event['unregistered']}."]
    origin = f"from: {', '.join(event['sources'])}"
    if event["hook"]:
        origin = f"hook: {event['hook']}"
    fields = ", ".join(f"{name} ({shape})" for name, shape in event["fields"].items())
    return [origin, f"data: {fields}", f"then: {', '.join(event['effects'])}"]
