import pytest

FIRES = 'examples = [{ shell = "x", expect = "deny" }]'
SOUND = ('on = "shell.exec"', 'then.deny = "No."', FIRES)


def test_all_faults_come_at_once_with_their_lines(cpo, box):
    box.policy('on = "shell.exe"', 'then.deny = "No."', layer="project")
    box.policy('on = "shell.exec"', 'then.denny = "No."', name="other")
    box.settings('enable = ["gti"]', layer="project")
    ran = cpo("check")
    assert ran.status == 1
    assert 'team.toml:3: error: unknown event "shell.exe". Did you mean "shell.exec"?' in ran.out
    assert '3 | on = "shell.exe"' in ran.out
    assert 'Did you mean "deny"?' in ran.out
    assert 'cpo.toml:1: error: unknown bundle "gti"' in ran.out


def test_disabled_bundles_and_examples_are_checked_too(cpo, box):
    box.policy(*SOUND[:2], 'examples = [{ shell = "x", expect = "denny" }]')
    box.settings('disable = ["team"]')
    [fault] = cpo("check", "--json").json["faults"]
    assert (fault["line"], fault["severity"]) == (5, "error")


def test_it_says_what_waits_for_trust(cpo, box):
    file = box.policy('on = "turn.end"', 'then.run = ["true"]', layer="project")
    assert "team/rule uses run" in cpo("check", file).out
    assert "team/rule uses run" in cpo("check").out
    cpo("trust")
    assert cpo("check", "--json").json["untrusted"] == []


def test_warnings_fail_only_when_strict(cpo, box):
    box.policy(*SOUND[:2])
    assert (cpo("check").status, cpo("check", "--strict").status) == (0, 1)


@pytest.mark.parametrize(
    ("lines", "warning"),
    [
        (SOUND[:2], "has no examples"),
        ((*SOUND[:2], FIRES.replace("deny", "pass")), "no example shows team/rule firing"),
        ((*SOUND, 'when.data.command.matches = "\\brm"'), "control character"),
        ((*SOUND, "when.state.edtied = true", "then.set.edited = true"), '"state.edited"?'),
        ((*SOUND, 'let.x = { file = "x" }'), "nothing reads let.x"),
        ((*SOUND, 'agents = ["subagents"]'), 'Did you mean "subagent"?'),
        ((*SOUND, "[options]", "limit = 1"), "no policy reads options.limit"),
        (('on = "tool.call"', *SOUND[1:], 'when.data.toolName = "bash"'), '"Bash"?'),
        (('on = "tool.call"', *SOUND[1:], 'when.data.toolName = "Edit|Write"'), "use a list"),
        (('on = "file.write"', *SOUND[1:], 'paths = ["scr/**"]'), 'Did you mean "src/**"?'),
        (('on = "file.write"', *SOUND[1:], 'paths = ["db/*.sql"]'), '"src/db/*.sql"?'),
    ],
)
def test_the_suspicious_draws_one_warning(cpo, box, lines, warning):
    box.write("src/db/a.sql")
    box.policy(*lines, layer="project")
    [fault] = cpo("check", "--json").json["faults"]
    assert fault["severity"] == "warning"
    assert warning in fault["message"]


def test_a_glob_that_matches_or_is_the_users_draws_none(cpo, box):
    box.write("src/a.py")
    box.policy('on = "file.write"', *SOUND[1:], 'paths = ["*.py", "~/x"]', layer="project")
    box.policy('on = "file.write"', *SOUND[1:], 'paths = ["elsewhere/**"]', name="mine")
    assert cpo("check", "--strict").status == 0


def test_a_named_cpo_toml_is_checked_against_its_own_project(cpo, box):
    other = box.home / "other/.claude"
    box.write(other / "policies/theirs.toml", "[options]\nlimit = 1\n")
    file = box.write(other / "cpo.toml", '[options.theirs]\nlimit = "many"\n')
    [fault] = cpo("check", file, "--json").json["faults"]
    assert (fault["line"], fault["source"]) == (2, 'limit = "many"')


@pytest.mark.parametrize("content", [b"\xff\xfe\0", b"= 1", b"policy = 3", b"[[policy]]\nid = 1"])
def test_any_bytes_give_a_fault(cpo, box, content):
    file = box.write(box.layer("user") / "policies/x.toml", content)
    assert [cpo(*args).status for args in (["check"], ["test", file], ["list", "-v"])] == [1, 1, 1]


def test_a_missing_file_is_misuse(cpo):
    assert cpo("check", "nope.toml").status == 2


def test_the_policies_of_folders_below_are_named_or_taken(cpo, box):
    rule = '[[policy]]\nid = "x"\non = "file.write"\nthen.deny = "No."\n'
    example = 'examples = [{ write = "a", expect = "pass" }]\n'
    box.repository({"apps/wéb/.claude/policies/web.toml": rule + example})
    box.write("api/.claude/cpo.toml", "bogus = 1\n")
    for command in ("check", "test"):
        assert "--recursive` also takes the policies in api, apps/wéb." in cpo(command).text
        assert (cpo(command).status, cpo(command, "--recursive").status) == (0, 1)
    assert "wéb has policies that hold only" in cpo("explain", "--write", "apps/wéb/a").text
    assert "Note" not in cpo("explain", "--write", "a").text
    assert "policies in api, apps/wéb hold only in a session started there" in cpo("list").text


def test_a_bundle_that_is_published_for_other_projects_may_name_their_paths(cpo, box):
    rule = '[[policy]]\nid = "x"\non = "file.write"\npaths = ["src/**/*.py"]\nthen.deny = "No."\n'
    for path, is_warned in (("policies/house.toml", False), ("draft.toml", True)):
        assert ("matches nothing" in cpo("check", box.write(path, rule)).text) == is_warned


@pytest.mark.parametrize(
    ("name", "text", "fix"),
    [
        ("a.toml", "```toml\n", "Markdown fence"),
        ("a.toml", "description = \u201cRules\u201d\n", "straight quotes"),
        ("a.toml", 'description =\xa0"Rules"\n', "no-break space"),
        ("a.toml", "scan = true\rversion = 1\r", "LF or CRLF"),
        ("a.toml", '[policy]\nid = "x"\n', "Write [[policy]]"),
        ("a.toml", '[[policy]]\nid = "x"\non = "Bash"\nthen.log = true\n', "use shell.exec"),
        (
            "a.toml",
            '[[policy]]\nid = "x"\non = "shell.exec"\nwhen.branch = "a"\nthen.log = true\n',
            'Did you mean "git.branch"?',
        ),
        ("cpo.toml", '[options.git]\nshared = "main"\n', 'like ["one", "two"]'),
        ("cpo.toml", '[options.git]\nenable = ["tests"]\n', "above the first [table]"),
    ],
)
def test_a_common_slip_comes_with_its_fix(cpo, box, name, text, fix):
    assert fix in cpo("check", box.write(name, text)).text
