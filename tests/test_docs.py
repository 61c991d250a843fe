"""Every TOML block in the manual is a whole bundle or cpo.toml: it loads, and its examples hold."""

import re
import textwrap
import tomllib

import pytest
from click.testing import CliRunner

from cpo_plugin.cli.main import cpo
from tests.packages import HAS_AST_GREP, NO_AST_GREP
from tests.sandbox import ROOT

PAGES = [ROOT / "README.md"] + [
    page
    for folder in ("docs", "skills", "commands")
    for page in sorted((ROOT / folder).rglob("*.md"))
]
BLOCKS = {
    f"{page.relative_to(ROOT)}:{text.count(chr(10), 0, block.start()) + 1}": textwrap.dedent(
        block[1]
    )
    for page in PAGES
    for text in [page.read_text()]
    for block in re.finditer(r"(?ms)^ *````?toml[^\n]*\n(.*?)^ *````?$", text)
}


def is_settings(text):
    return "policy" not in tomllib.loads(text)


@pytest.mark.parametrize("place", BLOCKS)
def test_a_toml_block_loads_and_its_examples_hold(box, place):
    text = BLOCKS[place]
    if "data.code" in text and not HAS_AST_GREP:
        pytest.skip(NO_AST_GREP)
    if is_settings(text):
        box.settings(text, layer="project")
    else:
        box.bundle(text)
    for command in ("check", "test"):
        result = CliRunner().invoke(cpo, [command])
        assert result.exit_code == 0, result.output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_options_that_a_page_gives_cpo_exist(page):
    for name, rest in re.findall(r"\bcpo (\w+)([^`'\n#&|]*)", page.read_text()):
        if command := cpo.get_command(None, name):
            known = {option for parameter in command.params for option in parameter.opts}
            assert set(re.findall(r" (--[\w-]+)", rest)) <= known | {"--help"}, name + rest
