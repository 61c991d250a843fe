import pytest

from cpo_plugin.engine import watch_paths


def watch(box, pattern, name):
    box.policy('on = "workspace.file"', f'paths = ["{pattern}"]', 'then.message = "!"', name=name)


@pytest.mark.parametrize("limit", ["MAX_WATCHED_FILES", "MAX_SEARCHED_FILES"])
def test_a_pattern_past_a_limit_is_reported_and_crowds_out_no_other(bare, monkeypatch, limit):
    for name in ("a.ini", "b.ini", "c.ini"):
        bare.write(name)
    watch(bare, "*.ini", "broad")
    watch(bare, "conf/*.yml", "narrow")
    assert bare.fire("SessionStart").message == ""
    monkeypatch.setattr(watch_paths, limit, 2)
    reply = bare.fire("SessionStart")
    assert (bare.project / "conf").as_posix() in reply.own["watchPaths"]
    assert "only some of the files that broad/rule names" in reply.message
    assert "narrow" not in reply.message
