"""Fitting several texts into the room that one answer has for context."""

# Past this, Claude Code shows the model only a short preview of the whole.
MAX_CONTEXT = 10_000

_CUT = "… [CPO cut this text short: it did not fit.]"
_LEFT_OUT = "[CPO left out {} more texts: they did not fit.]"
_SMALLEST_SHARE = 200


def fit(texts: list[str], room: int = MAX_CONTEXT) -> list[str]:
    """The texts, in order, such that they fit in `room` with a newline between each two.

    Short ones stay whole and long ones share the rest equally. Each loss is marked. If there are
    too many for a useful share, one note stands in for the last ones.
    """
    if sum(_size(text) + 1 for text in texts) <= room + 1:
        return texts
    room -= len(_LEFT_OUT.format(len(texts)))
    kept = []
    needed = 0
    for text in texts:
        needed += min(_size(text) + 1, _SMALLEST_SHARE)
        if needed > room:
            break
        kept.append(text)
    shortest_first = sorted(range(len(kept)), key=lambda place: _size(kept[place]))
    for done, place in enumerate(shortest_first):
        share = room // (len(kept) - done)
        kept[place] = _cut(kept[place], share - 1)
        room -= _size(kept[place]) + 1
    if len(kept) < len(texts):
        kept.append(_LEFT_OUT.format(len(texts) - len(kept)))
    return kept


def _size(text: str) -> int:
    """The length as the host counts it, in UTF-16 units: an emoji is two."""
    return len(text.encode("utf-16-le")) // 2


def _cut(text: str, size: int) -> str:
    if _size(text) <= size:
        return text
    start = text.encode("utf-16-le")[: 2 * (size - len(_CUT))]
    return start.decode("utf-16-le", "ignore") + _CUT
