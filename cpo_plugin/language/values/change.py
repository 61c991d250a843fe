"""`data.*` values that are worked out from the two sides of a write."""

import os

from cpo_plugin.events.actions import FileWrite
from cpo_plugin.events.contents import new_lines
from cpo_plugin.language.code_patterns import Code, without_prose
from cpo_plugin.language.values.registry import READS_DISK, value


@value("data.addedBlocks", READS_DISK)
def added_blocks(write: FileWrite) -> list[str]:
    """On a write: each run of added lines as one text, for a regex that spans lines."""
    numbered = write.contents().numbered_additions
    if numbered is None:
        return ["\n".join(write.added)] if write.added else []
    blocks: list[list[str]] = []
    for number, line in numbered.items():
        if number - 1 not in numbered:
            blocks.append([])
        blocks[-1].append(line)
    return ["\n".join(block) for block in blocks]


@value("data.code", READS_DISK)
def code(write: FileWrite) -> str | None:
    """On a write: the code that it adds. Its test is an ast-grep pattern, a list of them, or a
    table of `pattern`, `inside`, `notInside`, `containing` and `notContaining`. In a text it gives
    what matched, with line numbers."""
    if write.after is None:
        return None
    return Code(write.path, write.before or "", write.after)


@value("data.codeLines", READS_DISK)
def code_lines(write: FileWrite) -> list[str]:
    """On a write: the added lines, without comments and with each string emptied. In a language
    that `data.code` can't read, the same as `data.added`."""
    after = without_prose(write.path, write.after) if write.after else None
    if after is None:
        return write.added
    before = without_prose(write.path, write.before or "") or ""
    return [line for line in new_lines(before, after) if line]


@value("data.newDependencies", READS_DISK)
def new_dependencies(write: FileWrite) -> list[str]:
    """On a write: the packages that a manifest gains, for npm, Python, Cargo, Go, Bundler,
    Composer, Maven, Gradle and NuGet. Another version of one that it had is not new."""
    from cpo_plugin.language.dependencies import dependencies_in  # late: it loads two parsers

    name = os.path.basename(write.path)
    after = dependencies_in(name, write.after or "") or []
    old_text = write.before or ""
    before = dependencies_in(name, old_text)
    # In a manifest that was broken, any mention of a package counts.
    known = old_text if before is None else before
    return [package for package in dict.fromkeys(after) if package not in known]
