"""One hook from start to finish: bytes in, an answer out, whatever goes wrong."""

import os

from msgspec import Struct

from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.decision import Decision
from cpo_plugin.engine.judge import judge
from cpo_plugin.engine.on_error import fails_open, failure_refuses
from cpo_plugin.engine.stores import state
from cpo_plugin.engine.watching import watched_events
from cpo_plugin.events.model import Kind
from cpo_plugin.host.claude.answer import Answer, render
from cpo_plugin.host.claude.payload import BY_HOOK, kind_of, parse, to_call
from cpo_plugin.policy import sources
from cpo_plugin.policy.loading import load
from cpo_plugin.policy.model import Rulebook
from cpo_plugin.system import places
from cpo_plugin.system.errors import describe
from cpo_plugin.system.text import printable

# Not a hook: the hooks module asks under this name which of its events are watched.
WATCH_LIST = "module.watch"


class Handled(Struct):
    answer: Answer
    # The policies in force and their files, at the times when the launcher should learn of them.
    in_force: tuple[Rulebook, sources.Found] | None = None


def handle(hook: str, payload: bytes, context: RunContext) -> Handled:
    """`hook` is the name it was registered under, which holds if the payload is unreadable."""
    kind, rules = BY_HOOK.get(hook), None
    try:
        fields = parse(payload)
        kind = kind_of(fields, hook)
        if (kind is None or kind.unregistered) and hook != WATCH_LIST:
            return Handled(Answer())
        project = places.find_project(str(fields.get("cwd") or os.sep))
        found = sources.find(project)
        rules = load(project, found.sources)
        if kind is None:
            from cpo_plugin.host.claude.module import watch_list

            return Handled(Answer(watch_list(rules, found)), (rules, found))
        if kind.name not in watched_events(rules):
            return Handled(Answer(), (rules, found))
        call = to_call(fields, kind, project)
        context.state = state.State(state.location(call.session.id), persist=True)
        answer = render(judge(call, rules, context).decision, kind)
        return Handled(answer, (rules, found) if kind.name == "session.start" else None)
    except Exception as error:
        return Handled(_failed(kind, error, rules) if kind else Answer())


def _failed(kind: Kind, error: Exception, rules: Rulebook | None) -> Answer:
    text = printable(f"CPO could not check this: {describe(error)}")
    if fails_open(rules or _rules_if_possible()):
        return render(Decision(errors=[text]), kind)
    way_out = "Run `cpo doctor`, or start Claude Code with CPO_ON_ERROR=pass to go on unchecked."
    if not failure_refuses(kind):
        return render(Decision(message=f"{text}. {way_out}"), kind)
    return render(Decision("deny", f"{text}. {way_out} [cpo]", failed=True), kind)


def _rules_if_possible() -> Rulebook:
    try:
        project = places.find_project(os.sep)
        return load(project, sources.find(project).sources)
    except Exception:
        return Rulebook()
