"""Tests of the ordinary suite, under Windows Python. Those that need sh, links or modes skip."""

from xml.etree import ElementTree

import pytest

from tests.lab_windows.machine import DRIVE, on_windows, run_pytest

PARTS = {
    "system": ["tests/system", "tests/paths"],
    "engine": ["tests/engine"],
    "guard-cases": ["tests/policies/test_guards.py", "-k", "gets_its_label"],
}


@pytest.mark.parametrize("part", PARTS)
def test_a_part_of_the_suite_passes(part):
    report = DRIVE / f"{part}.xml"
    assert run_pytest(*PARTS[part], f"--junit-xml={on_windows(report)}") == 0
    counts = ElementTree.parse(report).find("testsuite").attrib
    # A fixture that skips by mistake would make every test look fine.
    assert int(counts["skipped"]) < int(counts["tests"]) * 0.8
