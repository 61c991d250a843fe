"""Conditions, values and traces in the words of the policy language."""

import json
from typing import Any

from cpo_plugin.engine.decision import Trace
from cpo_plugin.events.fields import plain
from cpo_plugin.policy.model import Condition, Test
from cpo_plugin.policy.templates import render
from cpo_plugin.shell.model import Command
from cpo_plugin.system.text import mask_and_shorten, shorten

MAX_VALUE = 160
_SIGNS = {"eq": "=", "gt": ">", "ge": ">=", "lt": "<", "le": "<="}


def literal(value: Any, limit: int = MAX_VALUE) -> str:
    return shorten(json.dumps(value, ensure_ascii=False, default=str), limit)


def condition(test: Condition) -> str:
    if not isinstance(test, Test):
        parts = [condition(member) for member in test.members]
        joined = (" or " if test.mode == "any" else " and ").join(parts)
        whole = f"({joined})" if len(parts) > 1 else joined
        return f"not {whole}" if test.mode == "not" else whole
    operand = test.operand_path or literal(test.operand)
    if test.operator == "matches" and isinstance(test.operand, str):
        operand = f"'{shorten(test.operand, MAX_VALUE)}'"
    return f"{test.path} {_SIGNS.get(test.operator, test.operator)} {operand}"


def seen(value: Any) -> Any:
    """A value that a test looked at. It may be a variable or a file's text, so it is masked."""
    if isinstance(value, list):
        return [seen(item) for item in value[:50]]
    value = render(value) if isinstance(value, Command) else plain(value)
    return mask_and_shorten(value, 2000) if isinstance(value, str) else value


def misses(trace: Trace) -> list[str]:
    """One line for each test that failed, with all that it saw."""
    saw: dict[str, dict[str, None]] = {}
    for test, value in trace.misses:
        saw.setdefault(shorten(condition(test), 2 * MAX_VALUE), {})[literal(seen(value))] = None
    return [f"needs {test}; saw {', '.join(list(values)[:5])}" for test, values in saw.items()]


def outcome(trace: Trace) -> list[str]:
    return misses(trace) if trace.outcome == "unmatched" else [trace.note or trace.outcome]
