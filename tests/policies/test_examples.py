import pytest

from cpo_plugin.engine.examples import run_examples
from cpo_plugin.policy import sources
from cpo_plugin.policy.bundle import BundleDocument
from tests.sandbox import ROOT

SHIPPED = sorted((ROOT / "policies").glob("*.toml"))


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_every_example_of_a_shipped_bundle_holds(path):
    document = BundleDocument(sources.read("bundle", "shipped", str(path)))
    results = list(run_examples(document))
    assert [str(fault) for fault in document.faults] == []
    assert [f"{r.policy}:{r.line}: {r.failure}" for r in results if r.failure] == []
    assert {result.policy for result in results} == set(document.ids)
