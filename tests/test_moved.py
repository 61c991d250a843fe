"""Released modules stay importable under their old names."""

import importlib
import subprocess
import sys

import pytest

from cpo_plugin import moved
from tests.sandbox import ROOT


@pytest.mark.parametrize("old", moved.MODULES)
def test_an_old_module_holds_what_its_successor_holds(old):
    module = importlib.import_module(f"cpo_plugin.{old}")
    first = importlib.import_module(f"cpo_plugin.{moved.MODULES[old].split()[0]}")
    public = {name: value for name, value in vars(first).items() if not name.startswith("_")}
    for name in public.keys() - moved.NAMES.get(old, {}).keys():
        assert getattr(module, name) is public[name]
    assert not hasattr(module, "__file__"), "a file of this name exists, so the row is unused"


def test_a_renamed_class_is_the_same_class():
    from cpo_plugin.engine.means import Means

    from cpo_plugin.engine.context import RunContext

    assert Means is RunContext


def test_an_unknown_module_is_still_an_error():
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("cpo_plugin.engine.nothing")


def test_the_project_itself_uses_no_old_name():
    script = """
import importlib, pkgutil, sys, cpo_plugin
sys.meta_path.pop()
for module in pkgutil.walk_packages(cpo_plugin.__path__, "cpo_plugin."):
    importlib.import_module(module.name)
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
