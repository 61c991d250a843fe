"""`let.NAME.run`: a program's status and output."""

from cpo_plugin.language.let_forms.base import (
    CWD,
    TIMEOUT,
    Form,
    FormKey,
    LetScope,
    Table,
)
from cpo_plugin.language.values.registry import RUNS_PROGRAM
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.jobs import JobResult


class RunForm(Form):
    """Runs a program and waits for it."""

    name = "run"
    keys = (
        FormKey("run", list[str] | None, "A program and its arguments. Gives ok, code and output."),
        FormKey("stdin", str | None, "Text for the program's standard input.", required=False),
        CWD,
        TIMEOUT,
        FormKey(
            "check",
            bool,
            "If true, a status other than 0 is a failure of the policy.",
            required=False,
            default=False,
        ),
    )
    gives = JobResult
    cost = RUNS_PROGRAM

    def mistake(self, table: Table) -> str | None:
        if not table["run"]:
            return '"run" is empty. Name a program, as in run = ["make", "test"].'
        return None

    def compute(self, scope: LetScope, name: str, table: Table) -> JobResult:
        ran = scope.result_of(table)
        if table.get("check") and not ran.ok:
            raise CpoError(f"let.{name} exited with status {ran.code}\n{ran.output}".strip())
        return ran
