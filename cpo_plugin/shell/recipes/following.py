"""Runs a task runner's recipes through the analysis, without changing what it says of the rest."""

import contextlib
import os
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from cpo_plugin.shell import access
from cpo_plugin.shell.model import Script, ShellError
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.run import Run

MAX_RECIPES = 20
MAX_FILE_BYTES = 2**20
# How many runners deep to go, as where `npm test` runs `make check`.
_MAX_DEPTH = 5


class Recipe(NamedTuple):
    """Shell text, and the folder in which it runs."""

    text: str
    folder: str


def follow(run: Run, recipes: Iterable[Recipe]) -> Output:
    """Analyse the recipes. One that is invalid or too big is no reason to refuse the call."""
    analysis = run.analysis
    outer = analysis.script
    budgets = (analysis.steps, analysis.expanded_characters, dict(analysis.trees), analysis.depth)
    # Git's steps stay shared, as a later command of the text is judged by what they did.
    inner = analysis.script = Script(git_steps=outer.git_steps)
    analysis.recipe_depth += 1
    printed = Output()
    try:
        for recipe in islice(recipes, MAX_RECIPES if analysis.recipe_depth <= _MAX_DEPTH else 0):
            with contextlib.suppress(ShellError):
                printed.extend(_run(run, recipe))
    finally:
        analysis.script = outer
        analysis.recipe_depth -= 1
        if not analysis.recipe_depth:
            analysis.steps, analysis.expanded_characters, analysis.trees, analysis.depth = budgets
    for command in inner.commands:
        command._in_recipe = True
    run.command._recipe = tuple(inner.commands)
    outer.recipe_effects += inner.effects + inner.recipe_effects
    analysis.disk.uncertain = True
    return opaque(printed.reads)


def _run(run: Run, recipe: Recipe) -> Output:
    identity = f"{recipe.folder}\0{recipe.text}"
    if identity in run.scope.following or run.analysis.over_budget:
        return Output()
    scope = run.child()
    scope.cwd = recipe.folder
    scope.arguments = []
    scope.following = (*scope.following, identity)
    scope.in_file = True
    return scope.run_code(recipe.text)


def read(run: Run, path: str) -> str | None:
    """Return a runner's file as it would be by now."""
    text = access.file_text(run.scope, path, MAX_FILE_BYTES)
    return text and text.replace("\r\n", "\n")


def find_upward(run: Run, folder: str, names: Iterable[str]) -> str | None:
    """Return the nearest file with one of these names, from a folder upward."""
    while True:
        for name in names:
            if run.analysis.disk.exists(f"{folder}/{name}"):
                return f"{folder}/{name}"
        if folder in ("/", os.path.dirname(folder)):
            return None
        folder = os.path.dirname(folder)


def quoted(words: Iterable[str]) -> str:
    """Join words into shell text, each after a space."""
    return "".join(" '" + word.replace("'", "'\\''") + "'" for word in words)
