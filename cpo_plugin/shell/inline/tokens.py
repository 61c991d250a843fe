"""Inline JavaScript, Perl, Ruby and PHP, on their tokens: calls by name, on plain strings."""

import os
import re

from cpo_plugin.shell.escapes import c_escapes
from cpo_plugin.shell.inline.effects import act, spawn
from cpo_plugin.shell.limits import MAX_SCRIPT_BYTES
from cpo_plugin.shell.model import Access
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import unknown_text

_TOKEN = r"""(?s)//[^\n]*|/\*.*?\*/|(['"`])(?:\\.|(?!\1).)*+\1|[\w$]+|\S"""
_CALLS = {
    **dict.fromkeys(("readFile", "createReadStream", "readTextFile", "read", "readlines"), "read"),
    **dict.fromkeys(("writeFile", "createWriteStream", "outputFile"), "rewrite"),
    **dict.fromkeys(("rm", "rmdir", "remove", "emptyDir", "rimraf"), "delete-tree"),
    **dict.fromkeys(("rmtree", "remove_tree", "rm_rf", "rm_r", "remove_dir"), "delete-tree"),
    **dict.fromkeys(("copyFile", "cp", "copy"), "copy"),
    **dict.fromkeys(("rename", "move"), "move"),
    "file_get_contents": "read",
    "file_put_contents": "rewrite",
    "appendFile": "append",
    "truncate": "overwrite",
    "unlink": "delete",
    "chdir": "chdir",
}
_PRINTERS = frozenset({"console", "stdout", "puts", "print", "say", "pp", "echo"})
_SPAWNERS = ("exec", "system", "spawn", "execFile")
_HOME = r"\$ENV\{HOME\}|#\{(?:Dir\.home|ENV\['HOME'\])\}"
_PRINTS_SETTINGS = (
    r"(?:log|dir|table)\([^;]{0,200}?(?<!!)(?<!Boolean\()(?<!keys\()"
    r"(?:process\.env(?:\.\w+)?+|parsed)(?!\s*(?:\?|[!=]=|\.length))"
)
_UNKNOWN = unknown_text("…", filled=True)
_MAX_ARGUMENT_TOKENS = 80
_MAX_WORK = 50_000


def scan_tokens(run: Run, code: str, *, prints: bool) -> Output:
    if len(code) > MAX_SCRIPT_BYTES:
        return opaque()
    tokens = [m[0] for m in re.finditer(_TOKEN, code) if not m[0].startswith(("//", "/*"))]
    renamed = {new: old for old, new in re.findall(r"\b(\w+Sync)\s*(?::| as )\s*(\w+)", code)}
    scanner = _Scanner(run)
    reads: list[Access] = []
    for index, token in enumerate(tokens[:-1]):
        if scanner.work > _MAX_WORK:
            break
        following = tokens[index + 2 : index + _MAX_ARGUMENT_TOKENS]
        if tokens[index + 1] == "=" and following[:1] not in (["="], [">"]):
            scanner.names[token] = scanner.text(_split(following, ",;")[0])
        elif tokens[index + 1] == "(" and not run.analysis.over_budget:
            name = renamed.get(token, token).removesuffix("Sync")
            reads += scanner.call(name, _split(following, ","))
    shows = prints or not _PRINTERS.isdisjoint(tokens)
    if "dotenv" in code and re.search(_PRINTS_SETTINGS, code):
        reads += act(run, "read", ".env")
    return opaque(reads + run.stdin.reads if shows else ())


def _split(tokens: list[str], separators: str) -> list[list[str]]:
    """The groups between top-level separators, up to the bracket that closes them."""
    groups: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token in "([{") - (token in ")]}")
        if depth < 0 or (depth == 0 and token in ("const", "let", "var")):
            break
        if depth == 0 and token in separators:
            groups.append([])
        else:
            groups[-1].append(token)
    return groups


class _Scanner:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.names: dict[str, str] = {}
        self.work = 0

    def call(self, name: str, args: list[list[str]]) -> list[Access]:
        if name not in _CALLS and name not in (*_SPAWNERS, "require"):
            return []
        first, second = self.text(args[0]), self.text(args[1]) if args[1:] else None
        if name == "require":
            return act(self.run, "read", first) if first.endswith(".json") else []
        if name in _CALLS:
            flat = name == "rmdir" and not any("recursive" in arg for arg in args)
            return [] if flat else act(self.run, _CALLS[name], first, second)
        if first == _UNKNOWN:
            return []
        listed = args[1][1:] if args[1:] and args[1][:1] == ["["] else []
        words = [self.text(item) for item in _split(listed, ",") if item]
        return spawn(self.run, first if name in _SPAWNERS[:2] else [first, *words], None).reads

    def text(self, tokens: list[str]) -> str:
        self.work += len(tokens)
        joined = "".join(self.term(term) for term in _split(tokens, "+"))
        return joined if len(joined) < MAX_SCRIPT_BYTES else _UNKNOWN

    def term(self, tokens: list[str]) -> str:
        scope, spelled = self.run.scope, "".join(tokens)
        if len(tokens) == 1 and spelled[0] in "'\"`":
            text = c_escapes(spelled[1:-1]).replace("\0", "")
            text = re.sub(_HOME, lambda _: scope.home, text) if spelled[0] == '"' else text
            return re.sub(r"\$\{([^{}]*)\}", self.field, text) if spelled[0] == "`" else text
        if spelled.endswith("homedir()"):
            return scope.home
        if spelled in ("process.cwd()", "__dirname"):
            return scope.cwd or _UNKNOWN
        if spelled.startswith("process.env."):
            return (self.run.child().get(tokens[-1]) or [_UNKNOWN])[0]
        for index, token in enumerate(tokens[:-1]):
            if token in ("join", "resolve") and tokens[index + 1] == "(":
                parts = [self.text(part) for part in _split(tokens[index + 2 :], ",")]
                return "/".join(parts) if token == "join" else os.path.join(*parts)
        return self.names.get(spelled, _UNKNOWN)

    def field(self, match: re.Match[str]) -> str:
        return self.text([token[0] for token in re.finditer(_TOKEN, match[1])])
