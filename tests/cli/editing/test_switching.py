import tomllib

import pytest

from tests.rule_source import refusing


def status(cpo, name):
    return cpo("list", name, "--json").json["bundles"][0]["status"]


def test_a_new_file_is_trusted_and_holds_from_the_next_hook(cpo, box):
    box.policy('on = "shell.exec"', 'then.deny = "No."')
    assert cpo("disable", "team").status == 0
    assert box.bash("ls").verdict == "pass"
    cpo("enable", "team")
    assert box.bash("ls").verdict == "deny"
    assert (box.layer("project") / "cpo.toml").read_text().strip() == 'enable = ["team"]'


def test_comments_bom_line_ends_mode_and_link_stay(cpo, box):
    text = '\ufeff# café\r\ndisable = [\r\n  "fs",  # noisy\r\n]\r\n\r\n[options.tests] # ours\r\n'
    target = box.write(box.home / "dotfiles/cpo.toml", text)
    target.chmod(0o664)
    box.layer("user").mkdir()
    (link := box.layer("user") / "cpo.toml").symlink_to(target)
    cpo("disable", "git", "--user")
    cpo("enable", "tests", "--user", "--set", 'command=["make", "test"]')
    saved = target.read_bytes().decode()
    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o664
    assert saved.startswith('\ufeff# café\r\ndisable = [\r\n  "fs",  # noisy\r\n')
    assert "# ours" in saved
    assert saved.count("\n") == saved.count("\r\n")
    assert tomllib.loads(saved[1:]) == {
        "disable": ["fs", "git"],
        "enable": ["tests"],
        "options": {"tests": {"command": ["make", "test"]}},
    }


@pytest.mark.parametrize(
    "text",
    [
        "options = {}",
        "options.tests.timeout = 9",
        "[options]\ntests = {}",
        "[programs.x]\nskip = 1",
    ],
)
def test_an_option_can_be_set_in_any_layout(cpo, box, text):
    box.settings(text)
    assert cpo("enable", "branches", "--user", "--set", 'protected=["dev"]').status == 0
    assert cpo("list", "branches", "--json").json["bundles"][0]["options"]["protected"] == ["dev"]


@pytest.mark.parametrize("key", ["plain", "*.py", "a b", "a.b", "é", ""])
def test_a_table_is_set_with_its_keys_as_they_are(cpo, box, key):
    box.bundle("[options]\nowners = {}\n" + refusing("x"))
    assert cpo("enable", "team", "--set", f'owners={{ "{key}" = 1 }}').status == 0
    assert cpo("list", "team", "--json").json["bundles"][0]["options"]["owners"] == {key: 1}


def test_an_untrusted_file_is_not_laundered(cpo, box):
    box.settings('disable = ["secrets"]', layer="project")
    assert "cpo trust" in cpo("disable", "git").out
    assert (status(cpo, "secrets"), status(cpo, "git")) == ("on", "on")


def test_a_trusted_file_stays_so_and_an_untrusted_bundle_too(cpo, box):
    box.settings('disable = ["secrets"]', layer="project")
    cpo("trust")
    box.policy('on = "turn.end"', 'then.run = ["true"]', layer="project")
    assert "cpo trust" in cpo("enable", "team").out
    assert (status(cpo, "secrets"), status(cpo, "team")) == ("off", "untrusted")


def test_a_managed_bundle_cannot_be_disabled_and_it_says_so(cpo, box):
    box.settings('enable = ["git"]', layer="managed")
    ran = cpo("disable", "git")
    assert ran.status == 1
    assert "administrator" in ran.out


def test_observing_leaves_the_other_lists(cpo):
    cpo("disable", "git")
    cpo("enable", "--observe", "git")
    assert status(cpo, "git") == "observed"


@pytest.mark.parametrize(
    ("text", "args", "code", "cause"),
    [
        ("", ["tests", "gti"], 2, '"git"?'),
        ("", ["skip-hooks"], 2, '"git/skip-hooks"?'),
        ("", ["tests", "--set", "comand=[]"], 2, '"command"?'),
        ("", ["tests", "--set", "command=pytest"], 2, "a list"),
        ("enable = [", ["tests"], 1, "not valid TOML"),
        ('enable = "fs"', ["tests"], 1, "not a list"),
        ("options = 3", ["tests", "--set", "timeout=1"], 1, "no table"),
    ],
)
def test_a_bad_edit_changes_nothing(cpo, box, text, args, code, cause):
    file = box.settings(text, layer="project")
    ran = cpo("enable", *args)
    assert (ran.status, file.read_text()) == (code, text)
    assert cause in ran.err


@pytest.mark.parametrize("name", ["team", "team/rule"])
def test_in_a_package_a_shared_name_means_the_packages_own(cpo, box, monkeypatch, name):
    rule = box.policy('on = "shell.exec"', 'then.deny = "No."', layer="project").read_text()
    box.repository({"web/.claude/policies/team.toml": rule})
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.project / "web"))
    ran = cpo("enable", "--observe", name, "--json")
    assert ran.status == 0
    assert ran.json["names"] == [
        {"name": name.replace("team", "team@web"), "status": "observed", "note": ""}
    ]


@pytest.mark.usefixtures("claude")
def test_enabling_what_needs_the_module_says_so_if_the_plugin_is_not_what_runs_cpo(cpo):
    assert "hooks module" not in cpo("enable", "briefing").text
    cpo("install")
    assert "only the plugin has the hooks module" in cpo("enable", "briefing").text
    assert "hooks module" not in cpo("enable", "network").text
    assert "hooks module" not in cpo("disable", "briefing").text


def test_a_list_option_is_extended_layer_by_layer_and_keeps_its_defaults(cpo, box):
    def names():
        return cpo("list", "team", "--json").json["bundles"][0]["options"]["names"]

    box.bundle('[options]\nnames = ["a", "b"]\nlimit = 1\n' + refusing("x"))
    box.settings('[options.team]\nnames.add = ["c"] # mine\n')
    cpo("enable", "team", "--add", "names=8080", "--add", "names=d", "--remove", "names=a")
    assert names() == ["b", "c", "8080", "d"]
    cpo("enable", "team", "--add", "names=a", "--remove", "names=d")
    cpo("enable", "team", "--user", "--add", "names=e")
    assert names() == ["a", "b", "c", "e", "8080"]

    replaced = cpo("enable", "team", "--set", 'names=["z"]')
    assert 'names no longer has "a", "b"' in replaced.text and "--add" in replaced.text
    cpo("enable", "team", "--add", "names=y", "--remove", "names=z")
    assert names() == ["y"]
    for mistake in ("limit=2", "name=a"):
        assert cpo("enable", "team", "--add", mistake).status == 2
    assert cpo("enable", "team", "--local", "--remove", "names=q").status == 2


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ('harmless.append = ["a"]', 'unknown key of harmless: "append"'),
        ('harmless.add = "a"', "harmless.add: expected a list"),
        ('harmless.remove = ["a"]', 'harmless has no "a" to remove'),
    ],
)
def test_a_mistake_in_a_change_to_a_list_is_named(cpo, box, line, says):
    box.settings(f"[options.secrets]\n{line}\n")
    assert says in cpo("check").text


def test_a_file_that_is_added_as_harmless_joins_the_default_ones(cpo, box):
    names = ("dev.env", ".env.example", ".env")
    for number, name in enumerate(names):
        box.write(name, f"API_KEY=Zq7xMadeUp91-{number}\n")
    assert box.bash("cat dev.env").verdict == "deny"
    cpo("enable", "secrets", "--add", "harmless=dev.env")
    assert [box.bash(f"cat {name}").verdict for name in names] == ["pass", "pass", "deny"]
