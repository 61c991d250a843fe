"""No module of `shell` imports another that imports it back, even late or only for types."""

import graphlib

import grimp

PACKAGE = "cpo_plugin.shell"


def test_shell_has_no_import_cycles():
    graph = grimp.build_graph("cpo_plugin", cache_dir=None)
    modules = graph.find_descendants(PACKAGE)
    imports = {name: graph.find_modules_directly_imported_by(name) & modules for name in modules}
    order = list(graphlib.TopologicalSorter(imports).static_order())  # raises CycleError
    assert order.index(f"{PACKAGE}.model") < order.index(f"{PACKAGE}.analyze")
