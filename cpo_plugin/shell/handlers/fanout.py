"""Programs that run a command for each of many names."""

import os
import shlex

from cpo_plugin.shell.output import ITEM, NO_ITEM, Output, opaque
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import known

# A placeholder that no argument can hold.
_LAST_WORD = "\0"


def xargs(run: Run) -> Output:
    """Follow the command that xargs runs, with the names that it reads filled in."""
    options = run.options
    argv = options.wrapped
    if not argv:  # it runs `echo`
        return opaque(run.stdin.reads)
    placeholder = options.value("-I", "-J", "-i", "--replace")
    if not placeholder and options.has("-i", "--replace"):
        placeholder = "{}"
    items = _input_lines(run)
    if not placeholder and not options.has("-0", "--null", "-d", "--delimiter"):
        items = _words_of(items)
    # With no items, the command is still followed once, for policies to see.
    items = items or [NO_ITEM]

    if placeholder:
        return run_for_each(run, argv, placeholder, items)
    if options.value("-n", "--max-args", "-L") == "1":
        return run_for_each(run, [*argv, _LAST_WORD], _LAST_WORD, items)
    return run.child(has_input=False).invoke([*argv, *run.analysis.bounded(items)], run.env)


def parallel(run: Run) -> Output:
    """Follow the shell text that GNU parallel runs for each name."""
    words = run.options.wrapped
    items = []
    if ":::" in words:
        start = words.index(":::")
        items = [word for word in words[start:] if word != ":::"]
        words = words[:start]
    if not items:
        items = _input_lines(run) or [NO_ITEM]
    placeholder = run.options.value("-I") or "{}"
    template = " ".join(words)
    if not any(form in template for form in (placeholder, "{/}", "{.}")):
        template += " " + placeholder

    output = Output()
    for item in run.analysis.bounded(items):
        # With no command given, each item is itself shell text.
        text = _fill(template, placeholder, item, quote=bool(words))
        output.extend(run.child(has_input=False).run_code(text))
    return output


def _fill(template: str, placeholder: str, item: str, *, quote: bool) -> str:
    """Put an item, its last part (`{/}`) and its stem (`{.}`) into parallel's template."""
    forms = {placeholder: item, "{/}": os.path.basename(item), "{.}": os.path.splitext(item)[0]}
    text = template
    for form, value in forms.items():
        if form != placeholder and not known(item):
            value = ITEM
        if quote:
            value = shlex.quote(value)
        text = text.replace(form, value)
    return text


def run_for_each(run: Run, template: list[str], placeholder: str, items: list[str]) -> Output:
    """Follow a command once with each item for its placeholder, and return all that it prints."""
    output = Output()
    for item in run.analysis.bounded(items):
        argv = [arg.replace(placeholder, item) for arg in template]
        output.extend(run.child(has_input=False).invoke(argv, run.env))
    return output


def _input_lines(run: Run) -> list[str]:
    """Read the list of names. An unknown line keeps track of the file that it comes from."""
    list_file = run.options.value("-a", "--arg-file")
    content = run.read(list_file) if list_file else run.stdin
    lines = content.lines()
    if not content.reads:
        return lines
    source = f"<{content.files[0].path}>" if content.files else "…"
    unknown = run.analysis.unknown_from(source, content.reads, filled=True)
    return [line.replace(ITEM, unknown) for line in lines]


def _words_of(lines: list[str]) -> list[str]:
    words = []
    for line in lines:
        words += [word.strip("\"'") for word in line.split()]
    return words
