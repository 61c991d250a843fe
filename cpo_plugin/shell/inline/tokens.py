"""Finds what inline JavaScript, Perl, Ruby or PHP does to files, from its tokens.

It knows calls by their names, and arguments that are strings, sums of strings or variables.
"""

import re

from cpo_plugin.paths.pure import join
from cpo_plugin.shell.escapes import c_escapes
from cpo_plugin.shell.inline.effects import UNKNOWN, Action, act, spawn
from cpo_plugin.shell.limits import MAX_SCRIPT_BYTES
from cpo_plugin.shell.model import Access
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.run import Run

# A comment, a quoted string, a name, or any other single character.
_TOKEN = r"""(?s)//[^\n]*|/\*.*?\*/|(['"`])(?:\\.|(?!\1).)*+\1|[\w$]+|\S"""
# As in `const {rmSync: wipe} = fs` and `import {rmSync as wipe}`.
_RENAMING = r"\b(\w+Sync)\s*(?::| as )\s*(\w+)"
_NAMES_BY_ACTION: dict[Action, str] = {
    "read": "readFile createReadStream readTextFile read readlines file_get_contents",
    "rewrite": "writeFile createWriteStream outputFile file_put_contents",
    "delete-tree": "rm rmdir remove emptyDir rimraf rmtree remove_tree rm_rf rm_r remove_dir",
    "delete": "unlink",
    "copy": "copyFile cp copy",
    "move": "rename move",
    "append": "appendFile",
    "overwrite": "truncate",
    "chdir": "chdir",
}
_ACTIONS = {name: action for action, names in _NAMES_BY_ACTION.items() for name in names.split()}
_PRINTERS = frozenset({"console", "stdout", "puts", "print", "say", "pp", "echo"})
_RUN_SHELL_TEXT = ("exec", "system")
_RUN_A_PROGRAM = ("spawn", "execFile")
# The home folder inside double quotes, in Perl and in Ruby.
_HOME = r"\$ENV\{HOME\}|#\{(?:Dir\.home|ENV\['HOME'\])\}"
_MAX_ARGUMENT_TOKENS = 80
_MAX_TOKENS_EVALUATED = 50_000


def scan_tokens(run: Run, code: str, *, prints: bool) -> Output:
    """Record what the code does, and return its output. With `prints`, it prints its result."""
    if len(code) > MAX_SCRIPT_BYTES:
        return opaque()
    tokens = [token for token in _tokens(code) if not token.startswith(("//", "/*"))]
    original_names = {new: old for old, new in re.findall(_RENAMING, code)}
    reads = _Scanner(run, original_names).scan(tokens)
    if prints or not _PRINTERS.isdisjoint(tokens):
        return opaque(reads + run.stdin.reads)
    return opaque()


def _tokens(code: str) -> list[str]:
    return [match[0] for match in re.finditer(_TOKEN, code)]


def _split(tokens: list[str], separators: str) -> list[list[str]]:
    """Return the groups between top-level separators, up to the bracket that closes them."""
    groups: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        if token in "([{":
            depth += 1
        elif token in ")]}":
            depth -= 1
        if depth < 0 or (depth == 0 and token in ("const", "let", "var")):
            break
        if depth == 0 and token in separators:
            groups.append([])
        else:
            groups[-1].append(token)
    return groups


class _Scanner:
    """Goes through the tokens once, remembering assignments and recording calls."""

    def __init__(self, run: Run, original_names: dict[str, str]) -> None:
        self.run = run
        self.original_names = original_names
        self.variables: dict[str, str] = {}
        self.tokens_evaluated = 0

    def scan(self, tokens: list[str]) -> list[Access]:
        """Record every call, and return the files that the calls read."""
        reads: list[Access] = []
        for index, name in enumerate(tokens[:-1]):
            if self.tokens_evaluated > _MAX_TOKENS_EVALUATED:
                break
            operator = tokens[index + 1]
            rest = tokens[index + 2 : index + _MAX_ARGUMENT_TOKENS]
            assigns = operator == "=" and rest[:1] not in (["="], [">"])
            if assigns:
                self.variables[name] = self._evaluate(_split(rest, ",;")[0])
            elif operator == "(" and not self.run.analysis.over_budget:
                function = self.original_names.get(name, name).removesuffix("Sync")
                reads += self._call(function, _split(rest, ","))
        return reads

    def _call(self, name: str, args: list[list[str]]) -> list[Access]:
        if name not in _ACTIONS and name not in (*_RUN_SHELL_TEXT, *_RUN_A_PROGRAM, "require"):
            return []
        first = self._evaluate(args[0])
        second = None
        if len(args) > 1:
            second = self._evaluate(args[1])

        if name == "require":
            return act(self.run, "read", first) if first.endswith(".json") else []
        if name == "rmdir" and not any("recursive" in arg for arg in args):
            return []  # it removes only an empty folder
        if name in _ACTIONS:
            return act(self.run, _ACTIONS[name], first, second)
        if first == UNKNOWN:
            return []
        if name in _RUN_SHELL_TEXT:
            return spawn(self.run, first).reads
        words = [first]
        if len(args) > 1 and args[1][:1] == ["["]:
            words += [self._evaluate(item) for item in _split(args[1][1:], ",") if item]
        return spawn(self.run, words).reads

    def _evaluate(self, tokens: list[str]) -> str:
        """Return the text of an expression, with a placeholder for each unknown term."""
        self.tokens_evaluated += len(tokens)
        text = "".join(self._term(term) for term in _split(tokens, "+"))
        if len(text) >= MAX_SCRIPT_BYTES:
            return UNKNOWN
        return text

    def _term(self, tokens: list[str]) -> str:
        source = "".join(tokens)
        if len(tokens) == 1 and source[0] in "'\"`":
            return self._string(source)
        if source.endswith("homedir()") or source == "Dir.home":
            return self.run.scope.home
        if source.startswith("File.expand_path("):
            path = self._evaluate(_split(tokens[4:], ",")[0])
            return re.sub("^~(?=/|$)", lambda _: self.run.scope.home, path)
        if source in ("process.cwd()", "__dirname"):
            return self.run.scope.cwd or UNKNOWN
        if source.startswith("process.env."):
            found = self.run.child().get(tokens[-1])
            return found[0] if found else UNKNOWN
        for index, token in enumerate(tokens[:-1]):
            if token in ("join", "resolve") and tokens[index + 1] == "(":
                parts = [self._evaluate(part) for part in _split(tokens[index + 2 :], ",")]
                return "/".join(parts) if token == "join" else join(*parts)
        return self.variables.get(source, UNKNOWN)

    def _string(self, quoted: str) -> str:
        text = c_escapes(quoted[1:-1]).replace("\0", "")
        if quoted[0] == '"':
            return re.sub(_HOME, lambda _: self.run.scope.home, text)
        if quoted[0] == "`":
            return re.sub(r"\$\{([^{}]*)\}", lambda field: self._evaluate(_tokens(field[1])), text)
        return text
