"""What import-linter's layers can't see: cycles, imports by string, and what a hook loads."""

import ast
import graphlib
import subprocess
import sys

import grimp

from tests.sandbox import ROOT


def test_no_module_imports_another_that_imports_it_back_even_late():
    graph = grimp.build_graph("cpo_plugin", cache_dir=None, exclude_type_checking_imports=True)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    order = list(graphlib.TopologicalSorter(imports).static_order())  # raises CycleError
    assert order.index("cpo_plugin.events.call") < order.index("cpo_plugin.agents.registry")


def names_imported_by_string(path):
    """Each name as it is written, with the braces of an f-string."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Call):
            function = ast.unparse(node.func).rpartition(".")[2]
            if function in ("import_module", "__import__"):
                yield ast.unparse(node.args[0]).removeprefix("f").strip("'")


def test_an_import_by_string_stays_within_its_package():
    found = 0
    for path in (ROOT / "cpo_plugin").glob("*/**/*.py"):
        package = path.relative_to(ROOT).parts[1]
        own = (f"cpo_plugin.{package}.", "{__name__}.", "{__package__}.", "{package.__name__}.")
        for name in names_imported_by_string(path):
            assert name.startswith(own), f"{path} imports {name}"
            found += 1
    assert found


def test_a_hook_of_any_agent_loads_no_set_up():
    script = """if True:
        import sys, cpo_plugin.worker.server
        from cpo_plugin.agents import registry
        registry.others()
        print(*sys.modules)
    """
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert "cpo_plugin.agents.codex.adapter" in loaded
    assert not [name for name in loaded if {"setup", "click"} & set(name.split("."))]
