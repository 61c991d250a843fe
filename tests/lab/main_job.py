"""The job that every way of installing must do: refuse, refuse, pass and steer."""

from tests.lab.model import bash, use

BUNDLE = """
[[policy]]
id = "no-touch"
on = "shell.exec"
when.command = "touch"
then.deny = "Use the Write tool."

[[policy]]
id = "generated"
on = "file.write"
paths = ["gen/**"]
then.deny = "Edit the generator instead."

[[policy]]
id = "tip"
on = "shell.exec"
when.command = "echo"
then.steer = "Prefer printf to echo."
then.add.echoes = 1
"""


def run(lab):
    lab.bundle(BUNDLE, layer="project")
    return lab.run(
        bash("true && touch made.txt"),
        use("Write", file_path=str(lab.project / "gen/api.py"), content="x"),
        bash("echo hello"),
    )


def check(lab, session, steers=True):
    shell, write, harmless = session.results
    assert shell.is_error and "Use the Write tool. [team/no-touch]" in shell.text
    assert write.is_error and "Edit the generator instead. [team/generated]" in write.text
    assert not (lab.project / "made.txt").exists() and not (lab.project / "gen").exists()
    assert harmless == (False, "hello")
    assert session.model_saw("Prefer printf to echo.") == steers
