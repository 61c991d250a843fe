"""What a search tool in the style of Claude Code's Grep shows."""

from cpo_plugin.agents.decoding import Json
from cpo_plugin.events.typed_actions import ReadMatches
from cpo_plugin.shell.model import Search, ripgrep_reach


def grep_matches(path: str, pattern: str, fields: Json) -> ReadMatches:
    """Grep is ripgrep with hidden files on."""
    if fields.get("multiline"):
        pattern = f"(?s){pattern}"
    search = Search(patterns=[pattern], ignore_case=bool(fields.get("-i")))
    search.before = _context(fields, "-B")
    search.after = _context(fields, "-A")
    reach = ripgrep_reach(_split_globs(fields.get("glob") or ""), hidden=True, ignored=False)
    return ReadMatches(path, search, reach)


def _context(fields: Json, side: str) -> int:
    """Return how many lines are shown on one side of a match."""
    counts = [fields.get(name) for name in (side, "-C", "context")]
    return max((count for count in counts if isinstance(count, int)), default=0)


def _split_globs(text: str) -> list[str]:
    """Split Grep's `glob` at spaces, and at commas in a word that has no braces."""
    globs = []
    for word in text.split():
        if "{" in word:
            globs.append(word)
        else:
            globs.extend(filter(None, word.split(",")))
    return globs
