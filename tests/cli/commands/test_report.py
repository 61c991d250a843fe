import re
import shutil

from tests.rule_source import refusing

STEERING = '[[policy]]\nid = "hint"\non = "file.read"\nthen.steer = "Hint."\n'


def counts(cpo, *args):
    rows = cpo("report", "--json", *args).json["policies"]
    return {row["policy"]: (row["fired"], row["overridden"]) for row in rows}


def test_it_counts_calls_overrides_and_what_never_fired(cpo, bare):
    bare.bundle(refusing("a") + refusing("b") + STEERING)
    bare.bash("cat x y")
    code = re.search(r"cpo allow \w+", bare.bash("a").message)[0]
    bare.fire("UserPromptSubmit", prompt=code)
    assert [bare.bash("a").verdict for _ in range(2)] == ["pass", "deny"]
    assert counts(cpo) == {"team/no-a": (2, 1), "team/hint": (1, 0), "team/no-b": (0, 0)}
    text = cpo("report").text
    assert "steer 1" in text and re.search("Never fired.*: team/no-b$", text)
    assert counts(cpo, "--since", "2999-01-01")["team/no-a"] == (0, 0)


def test_an_audit_log_from_before_the_tally_counts(cpo, bare):
    bare.bundle(refusing("a"))
    bare.bash("a")
    shutil.rmtree(bare.store / "tally")
    assert counts(cpo) == {"team/no-a": (1, 0)}
