"""Writes imported rules as one bundle, and tests each of them first."""

import os
import re
from collections import Counter

from cpo_plugin.agents.registry import DEFAULT
from cpo_plugin.cli import output
from cpo_plugin.cli.editing import toml_text
from cpo_plugin.cli.importers.rule import Rule
from cpo_plugin.engine.example_runner.runner import run_examples
from cpo_plugin.language.bundle import BundleDocument
from cpo_plugin.language.model import PolicyFile


def render(rules: list[Rule]) -> str:
    """Return the bundle's TOML. Each policy has its original above it, as a comment."""
    tables = []
    for rule in rules:
        origin = output.one_line(f"# {os.path.basename(rule.file)}: {rule.text}")
        for keys in rule.policies:
            table = toml_text.table(f"{origin}\n[[policy]]", keys)
            tables.append(_accepting_warnings(table, has_examples="examples" in keys))
    return "\n".join(['description = "Imported rules"\n', *tables])


def _accepting_warnings(table: str, has_examples: bool) -> str:
    """Keep `cpo check --strict` from failing on what the user did not write.

    An original has no examples, and may guard a path that doesn't exist yet.
    """
    keys = "paths" if has_examples else "paths|id"
    return re.sub(rf"(?m)^({keys}) = .*", r"\g<0> # cpo: accept", table)


def make_ids_unique(rules: list[Rule]) -> None:
    """Number repeated ids: a, a_2, a_3. A slug has no underscore, so these clash with none."""
    seen: Counter[str] = Counter()
    for rule in rules:
        for keys in rule.policies:
            policy_id = keys["id"]
            seen[policy_id] += 1
            if seen[policy_id] > 1:
                keys["id"] = f"{policy_id}_{seen[policy_id]}"


def leave_out_if_broken(rule: Rule) -> None:
    """Drop a rule's policies if they don't load, or don't fire on their own example."""
    if not rule.policies:
        return
    content = render([rule]).encode(errors="replace")
    document = BundleDocument(PolicyFile("bundle", "user", "imported.toml", content))
    failures = [result.failure for result in run_examples(document, DEFAULT) if result.failure]
    problems = [fault.message for fault in document.faults] + failures
    if problems:
        rule.policies = []
        rule.note = f"As a policy it would not work: {problems[0]}"
