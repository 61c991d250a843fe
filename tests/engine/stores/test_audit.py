import stat

import pytest

from cpo_plugin.engine.stores import audit
from tests.platforms import needs_modes

SHELL = 'on = "shell.exec"'


def test_refusals_questions_and_logs_are_recorded(bare):
    for effect in ("deny", "ask", "log", "steer"):
        bare.policy(SHELL, f'then.{effect} = "Because."', name=effect)
    bare.bash("ls")
    records = bare.audit()
    assert [(r["policy"], r["verdict"]) for r in records] == [
        (f"{e}/rule", e) for e in ("ask", "deny", "log")
    ]
    assert {(r["reason"], r["subject"], r["session"], r["version"]) for r in records} == {
        ("Because.", "ls", bare.session, 1)
    }


@needs_modes
def test_the_log_is_for_the_owner_alone(bare):
    bare.policy(SHELL, 'then.log = "Because."')
    bare.bash("ls")
    assert [
        stat.S_IMODE(path.stat().st_mode) for path in (bare.store, bare.store / "audit.jsonl")
    ] == [0o700, 0o600]


@pytest.mark.parametrize(
    "command",
    [
        "echo ghp_hunter2" + "a" * 30,
        "curl -H 'Authorization: Bearer hunter2' example.com",
        "curl -H 'X-Api-Key: hunter2' example.com",
        "curl -u me:hunter2 example.com",
        'curl -d \'{"password": "a hunter2"}\' example.com',
        "curl 'example.com?access_token=hunter2'",
        "psql postgres://me:hunter2@db/x",
        "DB_PASSWORD='a hunter2' make",
        "AWS_SECRET_ACCESS_KEY=hunter2 make",
        "aws configure set aws_secret_access_key hunter2",
        "mysql -u root -phunter2",
        "docker login -u me -p hunter2",
        "deploy --token hunter2",
        "curl -su me:hunter2 example.com",
        "curl -H 'Cookie: a=1; session=hunter2' example.com",
        "psql postgres://me:ab/hunter2@db/x",
        "git clone https://hunter2hunter2hunter2@example.com/x",
        "echo hunter2 | docker login --password-stdin",
        "echo from-the-hunter2-environment",
        "echo ACME-hunter2",
        "echo '-----BEGIN RSA PRIVATE KEY-----\nhunter2hunter2hunter2hunter2\n-----END RSA"
        " PRIVATE KEY-----'",
    ],
)
def test_secrets_never_reach_the_log(bare, monkeypatch, command):
    monkeypatch.setenv("SERVICE_TOKEN", "from-the-hunter2-environment")
    bare.policy(SHELL, 'then.deny = "{data.command} {command.args}"')
    bare.policy('on = "tool.result"', "then.redact = 'ACME-\\w+'", name="masks")
    bare.bash(command)
    [record] = bare.audit()
    assert ("hunter2" in str(record), "[REDACTED]" in record["subject"]) == (False, True)


def test_text_that_cannot_be_masked_in_time_is_left_out(bare):
    bare.policy(SHELL, "then.log = true")
    bare.policy('on = "tool.result"', "then.redact = '(a+)+$'", name="masks")
    bare.bash("a" * 60 + "b")
    assert [record["subject"] for record in bare.audit()] == ["[REDACTED]"]


def test_the_log_rotates_and_reads_back_in_order(bare, monkeypatch):
    monkeypatch.setattr(audit, "MAX_BYTES", 1000)
    bare.policy(SHELL, "then.log = true")
    for number in range(40):
        bare.bash(f"echo {number}")
    numbers = [int(record.subject.split()[1]) for record in audit.read()]
    assert numbers == list(range(numbers[0], 40))
    assert (0 < numbers[0] < 35, len(list(bare.store.glob("audit.jsonl.[0-9]")))) == (True, 3)


def test_a_torn_line_costs_no_later_record(bare):
    bare.policy(SHELL, "then.log = true")
    bare.write(bare.store / "audit.jsonl", '{"version": 1, "ti')
    bare.bash("ls")
    assert [record.subject for record in audit.read()] == ["ls"]


def test_a_log_that_cannot_be_written_changes_no_verdict(bare):
    bare.policy(SHELL, "then.log = true")
    bare.write(bare.store, "a file where the folder should be")
    reply = bare.bash("ls")
    assert (reply.stdout, "audit log" in reply.stderr) == ("", True)
