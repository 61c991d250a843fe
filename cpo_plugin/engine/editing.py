"""What `replace` makes of a text."""

import re

from cpo_plugin.engine.decision import Finding


def replaced(parts: list[str], findings: list[Finding]) -> dict[int, str]:
    """The parts that change, by their place. A whole new text takes the first part's.

    The policy that was evaluated first has the last word, and a managed one has it over all.
    """
    edits = [finding for finding in reversed(findings) if finding.effect == "replace"]
    edits.sort(key=lambda edit: bool(edit.policy and edit.policy.locked))
    texts = parts
    for edit in edits:
        if edit.detail is None:
            texts = [edit.text, *[""] * (len(parts) - 1)]
        else:
            texts = [text and re.sub(edit.detail, edit.text, text) for text in texts]
    return {place: text for place, text in enumerate(texts) if text != parts[place]}
