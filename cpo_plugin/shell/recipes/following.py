"""Runs a task runner's recipes through the analysis, without changing what it says of the rest."""

import contextlib
import os
from collections.abc import Iterable
from itertools import groupby, islice

from msgspec import Struct

from cpo_plugin.paths.pure import join, upward
from cpo_plugin.shell import access
from cpo_plugin.shell.model import Script, ShellError
from cpo_plugin.shell.options import Options, parse_options
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.run import Run

MAX_RECIPES = 500
MAX_FILE_BYTES = 2**20
# How many runners deep to go, as where `npm test` runs `make check`.
_MAX_DEPTH = 5


class Place(Struct, frozen=True):
    """Where a recipe runs, and what the runner gives its shell."""

    folder: str | None
    env: dict[str, str] | None = None
    arguments: tuple[str, ...] = ()


class Recipe(Struct, frozen=True):
    """A text that a runner may give to one shell."""

    text: str
    place: Place


def follow(run: Run, recipes: Iterable[Recipe]) -> Output:
    """Analyse the recipes. One that is invalid or too big is no reason to refuse the call."""
    analysis = run.analysis
    outer = analysis.script
    budgets = (analysis.steps, analysis.expanded_characters, analysis.parses)
    # Git's steps stay shared, as a later command of the text is judged by what they did.
    inner = analysis.script = Script(git_steps=outer.git_steps)
    analysis.recipe_depth += 1
    printed = Output()
    try:
        # The runner decides what to run by the disk as it is before any of that has run.
        most = MAX_RECIPES if analysis.recipe_depth <= _MAX_DEPTH else 0
        recipes = list(islice(recipes, most + 1))
        analysis.cuts_recipes(len(recipes) > most)
        for place, neighbours in groupby(recipes[:most], lambda recipe: recipe.place):
            printed.extend(_run_together(run, place, [recipe.text for recipe in neighbours]))
    finally:
        analysis.script = outer
        analysis.cuts_recipes(analysis.recipes_are_cut or analysis.over_budget)
        analysis.recipe_depth -= 1
        if not analysis.recipe_depth:
            analysis.steps, analysis.expanded_characters, analysis.parses = budgets
    for command in inner.commands:
        command.in_recipe = True
    run.command.recipe = tuple(inner.commands)
    outer.recipe_effects += inner.effects + inner.recipe_effects
    analysis.disk.uncertain = True
    return opaque(printed.reads)


def _run_together(run: Run, place: Place, texts: list[str]) -> Output:
    """Walk texts as the subshells of one, which takes one parse. If that fails, in halves."""
    whole = texts[0] if len(texts) == 1 else "".join(f"( {text}\n)\n" for text in texts)
    with contextlib.suppress(ShellError):
        return _run(run, Recipe(whole, place))
    output = Output()
    middle = len(texts) // 2
    if middle:
        output.extend(_run_together(run, place, texts[:middle]))
        output.extend(_run_together(run, place, texts[middle:]))
    else:
        run.analysis.cuts_recipes()
    return output


def _run(run: Run, recipe: Recipe) -> Output:
    identity = repr(recipe)
    if identity in run.scope.following or run.analysis.over_budget:
        return Output()
    scope = run.scope.child(run.command.program, run.env | (recipe.place.env or {}))
    scope.cwd = recipe.place.folder
    scope.arguments = list(recipe.place.arguments)
    scope.following = (*scope.following, identity)
    scope.in_file = True
    return scope.interpreter.run_bash(scope, recipe.text)


def split_at_word(run: Run, count: int) -> tuple[Options, list[str]]:
    """Read the runner's arguments as far as its `count`th word. Give the rest as it is written.

    What follows a recipe's name is for the recipe, even if it looks like the runner's own flag.
    """
    name, *args = run.argv
    words = run.options.words[:count]
    for end, arg in enumerate(args, start=1):
        if words[count - 1 :] == [arg]:
            options = parse_options(name, args[:end], run.options.program, run.analysis.programs)
            if len(options.words) == count:
                return options, args[end:]
    return run.options, []


def read(run: Run, path: str) -> str | None:
    """Return a runner's file as it would be by now."""
    text = access.file_text(run.scope, path, MAX_FILE_BYTES)
    run.analysis.cuts_recipes(text is None and os.path.isfile(path))
    return text and text.replace("\r\n", "\n")


def find_upward(run: Run, folder: str, names: Iterable[str]) -> str | None:
    """Return the nearest file with one of these names, from a folder upward."""
    for each in upward(folder):
        for name in names:
            if run.analysis.disk.exists(join(each, name)):
                return join(each, name)
    return None


def quoted(words: Iterable[str]) -> str:
    """Join words into shell text, each after a space."""
    return "".join(" '" + word.replace("'", "'\\''") + "'" for word in words)
