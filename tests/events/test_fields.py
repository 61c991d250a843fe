import pytest

from cpo_plugin.events.fields import child, plain
from cpo_plugin.events.module import Usage

ROWS = [{"tags": ["a", "b"]}, {"tags": "c"}, {}]


@pytest.mark.parametrize(
    ("key", "expected"),
    [("0", ROWS[0]), ("-1", {}), ("3", None), ("length", 3), ("tags", ["a", "b", "c", None])],
)
def test_a_list_gives_an_item_its_length_or_a_key_of_every_item(key, expected):
    assert child(ROWS, key) == expected


def test_a_record_shows_fields_and_properties_in_camel_case():
    usage = Usage(input_tokens=2, output_tokens=3)
    assert child(usage, "inputTokens") == 2
    assert child(usage, "input_tokens") is None
    assert plain([usage])[0]["totalTokens"] == 5
