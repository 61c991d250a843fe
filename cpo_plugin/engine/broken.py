"""While a bundle or a cpo.toml is invalid: refuse tool calls, but leave the way to mend it."""

import os

from cpo_plugin.engine.decision import Finding
from cpo_plugin.engine.failing import fails_open
from cpo_plugin.events.call import Call
from cpo_plugin.policy.model import Rulebook
from cpo_plugin.shell.model import Access

MAX_FAULTS_SHOWN = 5
_FILE_TOOLS = frozenset({"cat", "cd", "echo", "grep", "head", "nl", "printf", "sed", "tail", "tee"})


def findings_for(call: Call, rules: Rulebook) -> list[Finding]:
    faults = [str(fault) for fault in rules.faults[:MAX_FAULTS_SHOWN]]
    listing = "\n".join(faults)
    if fails_open(rules):
        return [Finding("error", listing, failure=True)]
    if call.kind.name in ("session.start", "turn.prompt"):
        return [Finding("message", f"CPO refuses tool calls until this is mended:\n{listing}")]
    if call.kind.name not in ("tool.call", "skill.shell") or _repairs(call, rules):
        return []
    way_out = (
        "Until it is mended, only reading or editing that file, and `cpo check`, are let through."
    )
    return [Finding("deny", f"A policy file is invalid:\n{listing}\n{way_out}", failure=True)]


def _repairs(call: Call, rules: Rulebook) -> bool:
    broken = {os.path.realpath(fault.file) for fault in rules.faults}
    script = call.script
    if script is None:
        return any(event.path in broken and event.name.startswith("file.") for event in call.events)
    checks = [c for c in script.commands if c.program == "cpo" and c.words[:1] == ["check"]]
    return (
        script.complete
        and bool(checks or script.effects)
        and all(
            c in checks or (c.invoked in _FILE_TOOLS and not c.unknown) for c in script.commands
        )
        and all(isinstance(effect, Access) and effect.path in broken for effect in script.effects)
    )
