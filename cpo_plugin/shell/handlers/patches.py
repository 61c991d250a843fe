"""The files that a patch changes."""

import re

from cpo_plugin.shell import access
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.run import Run

_MAX_PATCH_BYTES = 16 * 2**20
_HEADER = r"(?m)^--- (\S+).*\n\+\+\+ (\S+)"


def patch(run: Run) -> Output:
    options = run.options
    source = options.value("-i", "--input") or "".join(options.operands[1:2]) or "-"
    if target := options.value("-o", "--output"):
        run.read(source)
        run.write(target, "overwrite")
    elif options.operands:
        run.read(source)
        run.write(options.operands[0], "edit")
    else:
        apply_patch(run, source, options.value("-p", "--strip") or "99")
    return opaque()


def apply_patch(run: Run, source: str, strip: str) -> None:
    stream = run.read(source)
    text = stream.literal()
    if text is None and len(stream.reads) == 1:
        text = access.file_text(run.scope, stream.reads[0].path, _MAX_PATCH_BYTES)
    if text is None:
        run.analysis.mark_incomplete()
    run.analysis.disk.uncertain = True
    for old, new in re.findall(_HEADER, text or ""):
        parts = (old if new == "/dev/null" else new).split("/")
        count = int(strip[:3]) if strip.isdecimal() else 1
        name = "/".join(parts[count:] or parts[-1:])
        run.write(
            name, "delete" if new == "/dev/null" else "create" if old == "/dev/null" else "edit"
        )
