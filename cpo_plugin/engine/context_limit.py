"""Fitting several texts into the room that one answer has for context."""

# Past this, the host shows the model only a short preview of the whole.
MAX_CONTEXT = 10_000

_CUT = "… [CPO cut this text short: it did not fit.]"
_LEFT_OUT = "[CPO left out {} more texts: they did not fit.]"
_SMALLEST_SHARE = 200
_NEWLINE_SIZE = 1
_BYTES_PER_UNIT = 2


def fit(texts: list[str], room: int = MAX_CONTEXT) -> list[str]:
    """Return the texts, in order, such that they fit in `room` with a newline between each two.

    Short ones stay whole and long ones share the rest equally. Each loss is marked. If there are
    too many for a useful share, one note stands in for the last ones.
    """
    if _size("\n".join(texts)) <= room:
        return texts
    room -= len(_LEFT_OUT.format(len(texts)))
    count = _count_with_a_share(texts, room)
    fitted = _share_out(texts[:count], room)
    if count < len(texts):
        fitted.append(_LEFT_OUT.format(len(texts) - count))
    return fitted


def _count_with_a_share(texts: list[str], room: int) -> int:
    """Return how many of the first texts can each be whole or have the smallest useful share."""
    needed = 0
    for count, text in enumerate(texts):
        needed += min(_size(text) + _NEWLINE_SIZE, _SMALLEST_SHARE)
        if needed > room:
            return count
    return len(texts)


def _share_out(texts: list[str], room: int) -> list[str]:
    """Cut each text to an equal share. What a short one doesn't use goes to the longer ones."""
    fitted = list(texts)
    shortest_first = sorted(range(len(texts)), key=lambda place: _size(texts[place]))
    for done, place in enumerate(shortest_first):
        share = room // (len(texts) - done)
        fitted[place] = _cut(texts[place], share - _NEWLINE_SIZE)
        room -= _size(fitted[place]) + _NEWLINE_SIZE
    return fitted


def _size(text: str) -> int:
    """Return the length as the host counts it, in UTF-16 units: an emoji is two."""
    return len(text.encode("utf-16-le")) // _BYTES_PER_UNIT


def _cut(text: str, size: int) -> str:
    """Shorten a text to at most `size` units, ending in a note that it was cut."""
    if _size(text) <= size:
        return text
    kept_bytes = (size - len(_CUT)) * _BYTES_PER_UNIT
    start = text.encode("utf-16-le")[:kept_bytes]
    return start.decode("utf-16-le", "ignore") + _CUT
