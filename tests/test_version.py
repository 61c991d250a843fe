import json
from importlib import metadata

from cpo_plugin import __version__
from tests.sandbox import ROOT


def test_the_package_and_the_manifests_name_one_version():
    plugin = json.loads((ROOT / ".claude-plugin/plugin.json").read_text())
    [entry] = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]
    versions = {plugin["version"], entry.get("version", __version__), metadata.version("cpo")}
    assert versions == {__version__}
