import json

from cpo_plugin import __version__
from tests.sandbox import ROOT

MANIFESTS = (
    ".claude-plugin/plugin.json",
    ".codex-plugin/plugin.json",
    ".github/plugin/plugin.json",
)


def test_the_package_and_the_manifests_name_one_version():
    versions = {json.loads((ROOT / name).read_text())["version"] for name in MANIFESTS}
    [entry] = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]
    assert versions | {entry.get("version", __version__)} == {__version__}
