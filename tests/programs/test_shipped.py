"""The shipped files of programs, and their cache."""

import os

import msgspec
import pytest

from cpo_plugin.programs import shipped
from cpo_plugin.programs.format import Program
from cpo_plugin.programs.lookup import without_declarations
from cpo_plugin.shell.invoke import handler_named
from cpo_plugin.system.errors import CpoError


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "tool.toml").write_text('[programs.tool]\nvalueFlags = ["-a"]\n')
    return tmp_path


def value_flags(folder):
    compiled = shipped.load(str(folder), str(folder / "cache/programs"))
    return {
        name: msgspec.msgpack.decode(table, type=Program).value_flags
        for name, table in compiled.tables.items()
    }


def test_every_like_and_every_handler_leads_somewhere():
    tables = [without_declarations().table(name) for name in shipped.names()]
    assert None not in tables
    handlers = {table.handler for _, table in tables if table.handler}
    assert len(handlers) > 50
    assert all(callable(handler_named(name)) for name in handlers)


def test_a_program_is_described_in_one_file():
    homes = {}
    for path in shipped.source_files():
        with open(path, "rb") as file:
            tables = msgspec.toml.decode(file.read())["programs"]
        for own_name, table in tables.items():
            for name in (own_name, *table.get("also", ())):
                homes.setdefault(name.split()[0], set()).add(os.path.basename(path))
    assert {program: files for program, files in homes.items() if len(files) > 1} == {}


def test_a_current_cache_is_used(folder):
    value_flags(folder)
    written = (folder / "cache/programs").stat().st_ino
    assert value_flags(folder) == {"tool": ["-a"]}
    assert (folder / "cache/programs").stat().st_ino == written


def test_an_edited_a_new_and_a_removed_file_are_noticed(folder):
    value_flags(folder)
    (folder / "tool.toml").write_text('[programs.tool]\nvalueFlags = ["-bc"]\n')
    assert value_flags(folder) == {"tool": ["-bc"]}
    (folder / "other.toml").write_text("[programs.other]\n")
    assert value_flags(folder) == {"tool": ["-bc"], "other": []}
    (folder / "tool.toml").unlink()
    assert value_flags(folder) == {"other": []}


def test_a_damaged_cache_is_made_again(folder):
    value_flags(folder)
    cache = folder / "cache/programs"
    cache.write_bytes(cache.read_bytes().replace(b"-a", b"-z"))
    assert value_flags(folder) == {"tool": ["-a"]}


def test_a_cache_that_cant_be_written_is_done_without(folder):
    (folder / "cache").write_text("in the way")
    assert value_flags(folder) == {"tool": ["-a"]}


@pytest.mark.parametrize(
    ("text", "says"),
    [("[programs.x]\nvalueFlag = []", "valueFlag"), ("[programs.tool]", "a second time")],
)
def test_a_mistake_names_its_file(folder, text, says):
    (folder / "wrong.toml").write_text(text)
    with pytest.raises(CpoError, match=f"wrong.toml.*{says}"):
        value_flags(folder)
