RUNS = (
    'on = "shell.exec"',
    'let.x.run = ["false", "a b"]',
    "when.let.x.ok = false",
    'then.deny = "No."',
)


def test_it_shows_the_programs_and_settings_that_it_unlocks(cpo, box):
    box.policy(*RUNS, layer="project")
    box.settings('enable = ["tests"]\n[options.tests]\ncommand = ["./ci"]', layer="project")
    ran = cpo("trust", "--show")
    assert ran.status == 1
    assert "team/rule runs `false 'a b'` on shell.exec" in ran.out
    assert 'options.tests.command = ["./ci"]' in ran.out
    assert box.bash("ls").verdict == "pass"


def test_trust_holds_until_it_is_revoked(cpo, box):
    file = box.policy(*RUNS, layer="project")
    assert cpo("trust").status == 0
    assert box.bash("ls").verdict == "deny"
    file.write_text(file.read_text() + "# edited\n")
    assert box.bash("ls").verdict == "deny"
    cpo("trust", "--revoke")
    assert box.bash("ls").verdict == "pass"


def test_damaged_records_are_set_aside(cpo, box):
    box.policy(*RUNS, layer="project")
    box.write(box.store / "trust.json", "{")
    cpo("trust")
    assert box.bash("ls").verdict == "deny"
