"""A Jupyter notebook, before and after the NotebookEdit tool."""

import json
from typing import Any

from cpo_plugin.events.contents import Contents, Text, new_lines


class NotebookContents(Contents):
    """`before` and `after` are the JSON file; `added` and `removed` are lines of the cell."""

    def __init__(self, before: Text, edit: dict[str, Any]) -> None:
        source = "" if edit.get("edit_mode") == "delete" else str(edit.get("new_source", ""))
        try:
            old_source, after = _apply(json.loads(before or ""), edit, source)
        except (ValueError, LookupError, TypeError, AttributeError):
            old_source, after = "", None  # the tool will fail on it too
        self.before, self.after = before, after
        self.added, self.removed = new_lines(old_source, source), new_lines(source, old_source)


def _apply(notebook: Any, edit: dict[str, Any], source: str) -> tuple[str, str]:
    cells, wanted = notebook["cells"], edit.get("cell_id")
    ids = [cell.get("id") for cell in cells]
    index = -1
    if wanted is not None:
        index = ids.index(wanted) if wanted in ids else int(wanted.removeprefix("cell-"))
    old_source = ""
    if edit.get("edit_mode") == "insert":
        kind = edit.get("cell_type", "code")
        cell = {"cell_type": kind, "source": source, "metadata": {}}
        cells.insert(index + 1, cell)
    else:
        cell = cells[index]
        old_source = "".join(cell.get("source", ""))
        cell["source"] = source
        if edit.get("edit_mode") == "delete":
            del cells[index]
    if edit.get("cell_type"):
        cell["cell_type"] = edit["cell_type"]
    if cell.get("cell_type") == "code":
        cell.update(execution_count=None, outputs=[])
    else:
        cell.pop("execution_count", None)
        cell.pop("outputs", None)
    return old_source, json.dumps(notebook, indent=1, ensure_ascii=False)
