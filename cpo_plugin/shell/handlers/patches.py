"""Finds the files that a patch changes."""

import re

from cpo_plugin.shell import access, agent_patch
from cpo_plugin.shell.git.discarding import discard
from cpo_plugin.shell.model import ShellError
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.run import Run
from cpo_plugin.system.errors import CpoError

_MAX_PATCH_BYTES = 16 * 2**20
# The old and the new name of one file in a unified diff.
_HEADER = r"(?m)^--- (\S+).*\n\+\+\+ (\S+)"
_NO_FILE = "/dev/null"
# Without `-p`, patch drops every folder from a name.
_STRIP_ALL = "99"


def patch(run: Run) -> Output:
    """Record `patch [FILE [PATCH]]`."""
    options = run.options
    source = options.value("-i", "--input") or options.operand(1) or "-"
    target = options.value("-o", "--output")
    if target:
        run.read(source)
        run.write(target, "overwrite")
    elif options.operands:
        run.read(source)
        run.write(options.operands[0], "edit")
    else:
        apply_patch(run, source, options.value("-p", "--strip") or _STRIP_ALL)
    return opaque()


def apply_patch(run: Run, source: str, strip: str) -> None:
    """Record a change to each file that the patch in `source` names. `strip` is `-p`'s value."""
    if run.options.has("-R", "--reverse") and run.scope.stdin:
        _discard_piped_diff(run)
    text = _patch_text(run, source)
    run.analysis.disk.uncertain = True
    if text is None:
        run.analysis.mark_incomplete()
        return
    for old, new in re.findall(_HEADER, text):
        if new == _NO_FILE:
            run.write(_stripped(old, strip), "delete")
        elif old == _NO_FILE:
            run.write(_stripped(new, strip), "create")
        else:
            run.write(_stripped(new, strip), "edit")


def _discard_piped_diff(run: Run) -> None:
    """Record that applying a piped `git diff` in reverse throws away the changes that it shows."""
    previous = run.analysis.script.commands[-2:][0]
    if previous.begins_with(["git", "diff"]):
        names = [word for word in previous.words[1:] if word != "HEAD"]
        discard(run, names, staged_too=False)


def _patch_text(run: Run, source: str) -> str | None:
    """Read the patch, from the command's own text or from the one file that it comes from."""
    content = run.read(source)
    text = content.literal()
    if text is None and len(content.files) == 1:
        return access.file_text(run.scope, content.files[0].path, _MAX_PATCH_BYTES)
    return text


def _stripped(name: str, strip: str) -> str:
    """Drop leading folders from a name, but never its last part."""
    count = 1
    if strip.isdecimal():
        count = int(strip[:3])
    parts = name.split("/")
    if count >= len(parts):
        return parts[-1]
    return "/".join(parts[count:])


def agents_patch(run: Run) -> Output:
    """Record `apply_patch`, which takes the patch as its argument or on stdin."""
    intercepted = run.analysis.agent_shell.intercepted_patches
    if intercepted and re.fullmatch(intercepted, run.analysis.text):
        return opaque()  # it comes again as a call of the tool, which is judged then
    text = run.argv[1] if len(run.argv) > 1 else _patch_text(run, "-")
    run.analysis.disk.uncertain = True
    if text is None:
        run.analysis.mark_incomplete()
        return opaque()
    try:
        sections = agent_patch.parse(text)
    except CpoError as error:
        raise ShellError(str(error)) from None
    for section in sections:
        if section.verb == "add":
            run.write(section.path, "overwrite", content=Output(section.side("+")))
        elif section.verb == "delete":
            run.write(section.path, "delete")
        elif section.moved_to:
            run.write(section.path, "delete", moved_to=section.moved_to)
            run.write(section.moved_to, "overwrite")
        else:
            run.write(section.path, "edit")
    return opaque()
