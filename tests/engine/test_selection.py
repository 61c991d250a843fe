from cpo_plugin.engine import selection


def test_a_recursive_delete_looks_up_only_the_named_places_inside_it(bare, monkeypatch):
    looked_up = []
    spelled = selection.spelled
    monkeypatch.setattr(selection, "spelled", lambda path: looked_up.append(path) or spelled(path))
    bare.policy(
        'on = "file.write"', 'paths = ["db/keep/*", "~/.ssh/*", "x/y"]', 'then.deny = "No."'
    )
    bare.write("db/keep/rows")
    assert bare.bash("rm -rf db").verdict == "deny"
    assert looked_up == [(bare.project / "db/keep").as_posix()]
