"""Reads Makefiles into rules and variables. Of a conditional, each branch that may be taken."""

import re
from collections.abc import Iterator

from msgspec import Struct

from cpo_plugin.paths.pure import join
from cpo_plugin.shell.globs import expand_glob
from cpo_plugin.shell.recipes.candidates import unknown
from cpo_plugin.shell.recipes.following import read
from cpo_plugin.shell.recipes.make_variables import Assignment, Variables, split_arguments
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.settings_files import is_settings_file
from cpo_plugin.shell.unknowns import known

_MODIFIERS = r"((?:(?:export|override|private)\s+)*)"
_OPERATOR = r"(:{0,3}=|[?+!]=)"
_ASSIGNMENT = rf"(?s){_MODIFIERS}([\w.-]+)\s*{_OPERATOR}\s*(.*)"
_DEFINE = rf"{_MODIFIERS}define\s+([^\s:?+!=]+)\s*{_OPERATOR}?"
_CONDITION = r"if(n?)(eq|def)\b\s*(.*)"
_COMMENT = r"(?<!\\)#.*"
_MAX_FILES = 50
_MAX_NESTING = 20


class Rule(Struct, frozen=True):
    """What one rule says of its targets."""

    prerequisites: list[str]
    lines: list[str]
    # In `a.o b.o: %.o: %.c`, the `%.o`.
    pattern: str = ""


class _Conditional(Struct):
    """Whether its current branch is taken, and whether an earlier one was. None is "maybe"."""

    is_taken: bool | None
    was_taken: bool | None = False


class Makefile:
    """All that the files of one run of make say."""

    def __init__(self, run: Run, variables: Variables) -> None:
        self._run = run
        self._variables = variables
        self._files: set[str] = set()
        self._conditionals: list[_Conditional] = []
        # The rule to which recipe lines belong.
        self._rule: Rule | None = None
        self._has_first_target = False
        # Of the files, as they are written.
        self.names: list[str] = []
        # By target, which may be a pattern.
        self.rules: dict[str, list[Rule]] = {}
        # Those of them that may fit many names, being patterns or unknown.
        self.open_rules: dict[str, list[Rule]] = {}
        self.target_variables: dict[str, list[Assignment]] = {}
        # The targets that may be the first, and so the default goal.
        self.first_targets: list[str] = []

    def read_file(self, name: str) -> None:
        """Read a Makefile, or a file that one includes."""
        self.names.append(name)
        places = ["", *self._run.options.all_of(["-I", "--include-dir"])]
        paths = (self._run.resolve(join(place, name)) for place in places)
        path = next((path for path in paths if path and self._run.analysis.disk.exists(path)), "")
        is_cut = self._run.analysis.cuts_recipes(len(self._files) >= _MAX_FILES)
        text = read(self._run, path) if path and not is_cut else None
        if text is None:
            self._variables.are_incomplete = True
        elif path not in self._files:
            self._files.add(path)
            self.read_text(_without_values(text) if is_settings_file(path) else text)

    def read_text(self, text: str) -> None:
        """Read the lines of a Makefile."""
        lines = iter(re.sub(r"\\\n[ \t]*", " ", text).split("\n"))
        for line in lines:
            if line.startswith("\t") and self._rule:
                if self._is_taken is not False:
                    self._rule.lines.append(line)
                continue
            statement = re.sub(_COMMENT, "", line).strip()
            define = re.fullmatch(_DEFINE, statement)
            if define:
                body = "\n".join(_defined_lines(lines))
                statement = f"{define[1]}{define[2]} {define[3] or '='} {body}"
            if statement and not self._read_conditional(statement) and self._is_taken is not False:
                self._rule = None
                self._read_statement(statement)

    @property
    def _is_taken(self) -> bool | None:
        """Whether make heeds the current line. None if it may."""
        answers = {conditional.is_taken for conditional in self._conditionals[-_MAX_NESTING:]}
        if False in answers:
            return False
        return None if None in answers else True

    def _read_conditional(self, statement: str) -> bool:
        """Act on `ifeq` and its like, `else` and `endif`. False for any other statement."""
        if re.match(_CONDITION, statement):
            self._conditionals.append(_Conditional(self._answer(statement)))
        elif statement == "endif":
            del self._conditionals[-1:]
        elif statement.split()[0] == "else" and self._conditionals:
            self._read_else(self._conditionals[-1], statement.removeprefix("else").strip())
        else:
            return False
        return True

    def _read_else(self, conditional: _Conditional, condition: str) -> None:
        if conditional.is_taken is not False:
            conditional.was_taken = conditional.is_taken
        answer = self._answer(condition) if condition else True
        if conditional.was_taken or answer is False:
            conditional.is_taken = False
        elif conditional.was_taken is None:
            conditional.is_taken = None
        else:
            conditional.is_taken = answer

    def _answer(self, condition: str) -> bool | None:
        found = re.match(_CONDITION, condition)
        if found is None:
            return None
        negation, test, subject = found.groups()
        sides = split_arguments(subject[1:-1]) if subject.startswith("(") else []
        answer = None
        if test == "def":
            answer = self._variables.is_set(subject)
        elif len(sides) == 2:
            answer = self._variables.are_equal(sides[0].rstrip(), sides[1].lstrip())
        return None if answer is None else answer != bool(negation)

    def _read_statement(self, statement: str) -> None:
        assignment = self._assignment(statement)
        directive, *rest = statement.split(maxsplit=1)
        if assignment:
            self._variables.assign(assignment)
        elif directive in ("include", "-include", "sinclude"):
            for word in self._variables.words("".join(rest)):
                for name in expand_glob(self._run.scope, word):
                    self.read_file(name)
        elif statement in ("export", ".EXPORT_ALL_VARIABLES:"):
            self._variables.exports_all = True
        elif directive == "export":
            self._variables.exported.update(self._variables.words(rest[0]))
        else:
            self._read_rule(statement)

    def _assignment(self, statement: str) -> Assignment | None:
        found = re.fullmatch(_ASSIGNMENT, statement)
        if found is None:
            return None
        return Assignment(found[1], found[2], found[3], found[4], bool(self._is_taken))

    def _read_rule(self, statement: str) -> None:
        names, *rest = split_arguments(statement, ":")
        targets = self._variables.words(names.removesuffix("&"))
        if not rest:
            return
        right_side = ":".join(rest).removeprefix(":").strip()
        assignment = self._assignment(right_side)
        if assignment:
            for target in targets:
                self.target_variables.setdefault(target, []).append(assignment)
            return
        needs, *recipe = split_arguments(right_side, ";")
        *pattern, needs = split_arguments(needs, ":")
        prerequisites = self._variables.words(needs.replace("|", " "))
        lines = [";".join(recipe)] if recipe else []
        self._rule = Rule(prerequisites, lines, "".join(pattern).strip())
        for target in targets:
            rules = self.rules.setdefault(target, [])
            rules.append(self._rule)
            if "%" in target or not known(target):
                self.open_rules[target] = rules
            if not self._has_first_target and target[0] != "." and "%" not in target:
                self.first_targets.append(target)
                self._has_first_target = bool(self._is_taken)


def _defined_lines(lines: Iterator[str]) -> Iterator[str]:
    """Take the lines of a `define`, as far as its `endef`."""
    for line in lines:
        if line.split()[:1] == ["endef"]:
            return
        yield line


def _without_values(settings: str) -> str:
    """Keep only the names of a file such as `.env`, so that no secret gets into a command."""
    names = re.findall(r"(?m)^(?:export\s+)?(\w+)\s*[:?]?=", settings)
    return "\n".join(f"{name} = {unknown(f'$({name})')[0]}" for name in names)
