"""`let.NAME.which`: a program's full path, preferring the project's own copy."""

import os

from cpo_plugin.language.let_forms.base import Form, FormKey, LetScope, Table
from cpo_plugin.language.let_forms.folders import folders_around
from cpo_plugin.language.templates import fill_argv
from cpo_plugin.language.values.registry import Subject
from cpo_plugin.paths.pure import is_bare_name, join

_PROJECT_BINS = (".venv/bin", "venv/bin", "node_modules/.bin", "vendor/bin")


class Which(Form):
    """Finds a program without running it."""

    name = "which"
    keys = (
        FormKey(
            "which",
            list[str] | None,
            "An argv. Gives it with the program's full path, from the project's .venv/bin,"
            " node_modules/.bin and the like, else from PATH; an empty list if it is not"
            " installed.",
        ),
    )
    gives = list[str]

    def compute(self, scope: LetScope, name: str, table: Table) -> list[str]:
        argv = fill_argv(table["which"], scope.get)
        program = _find(argv[0], scope.subject, scope.root) if argv and argv[0] else None
        return [program, *argv[1:]] if program else []


def _find(program: str, subject: Subject, root: str) -> str | None:
    environment = subject.call.environment
    program = environment.expand_user(program)
    if not is_bare_name(program):
        return environment.which(join(root, program))
    project_bins = []
    for folder in folders_around(subject, root):
        project_bins += [join(folder, name) for name in _PROJECT_BINS]
    import shutil  # late: it brings in the compression libraries, and few policies get here

    return shutil.which(program, path=os.pathsep.join(project_bins)) or environment.which(program)
