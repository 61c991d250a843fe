"""No command shows a secret that an untrusted project's files point it at."""

import pytest

SECRET = "Zq7xMadeUp91Pw"
COMMANDS = [
    "check",
    "check --json",
    "list",
    "list --json",
    "test",
    "test --json",
    "trust --show",
    "init --yes",
    "enable branches",
    "explain ls --json",
]


@pytest.mark.parametrize("name", ["cpo.toml", "policies/a.toml", "policies/a.yaml"])
@pytest.mark.parametrize("text", [f"hvs.{SECRET}\n", f'[{SECRET}]\ntoken = "{SECRET}"\n'])
def test_a_linked_file_is_never_quoted(box, cpo, name, text):
    target = box.write(box.home / "credentials.toml", text)
    (box.project / ".claude/policies").mkdir(parents=True)
    (box.project / ".claude" / name).symlink_to(target)
    for command in COMMANDS:
        assert SECRET not in str(cpo(*command.split())), command
    assert SECRET not in str(box.bash("ls"))
    assert target.read_text() == text


def test_a_linked_bundle_still_has_its_faults_shown(box, cpo):
    (box.project / ".claude/policies").mkdir(parents=True)
    target = box.write(box.home / "shared.toml", '[[policy]]\nid = "a\n')
    (box.project / ".claude/policies/a.toml").symlink_to(target)
    assert 'id = "a' in cpo("check").out


@pytest.mark.parametrize(
    "lines",
    [
        ('on = "shell.exec"', 'let.x.file = "FILE"', "{let.x.text}", 'shell = "ls"'),
        ('on = "file.write"', "", "{data.before}", 'write = "FILE"'),
        ('on = "tool.result"', "", "{data.toolResponse}", 'write = "FILE"'),
        ('on = "shell.exec"', "", "{command.message}", "shell = \"git commit -F 'FILE'\""),
        ('on = "shell.exec"', "", "{git.addedLines}", "shell = \"git -C 'FOLDER' status\""),
    ],
)
def test_an_example_reads_no_real_file(box, cpo, lines):
    box.repository()
    file = box.write("note", SECRET)
    event, let, value, call = lines
    example = f'{{ {call}, expect = "steer", says = "?" }}'
    bundle = f'{event}\n{let}\nthen.steer = "{value}"\nexamples = [{example}]'
    bundle = bundle.replace("FILE", str(file)).replace("FOLDER", str(box.project))
    box.policy(bundle, layer="project")
    report = cpo("test", "--json")
    assert (report.json["failed"], SECRET in str(report)) == (1, False)


@pytest.mark.parametrize("value", ["let.x.text", "env.MADE_UP"])
def test_explain_shows_no_secret_for_a_policy_or_a_draft(box, cpo, monkeypatch, value):
    monkeypatch.setenv("MADE_UP", SECRET)
    box.write(".env", SECRET)
    lines = ('on = "shell.exec"', 'let.x.file = ".env"', f'when.{value} = "?"', "then.log = true")
    box.policy(*lines, layer="project")
    for option in ("--policy=team/rule", "--draft=.claude/policies/team.toml"):
        report = cpo("explain", "ls", "--json", option)
        assert (report.status, SECRET in str(report)) == (0, False), option
