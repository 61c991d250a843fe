"""Inline Python, on its syntax tree."""

import ast
import os
import re
import warnings

from cpo_plugin.shell.inline.effects import act, spawn
from cpo_plugin.shell.limits import MAX_CHARACTERS, MAX_SCRIPT_BYTES
from cpo_plugin.shell.model import Access
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.patterns import escape
from cpo_plugin.shell.run import Run
from cpo_plugin.shell.unknowns import known, unknown_text

_FUNCTIONS = {
    "shutil.rmtree": "delete-tree",
    "os.remove": "delete",
    "os.unlink": "delete",
    "os.truncate": "overwrite",
    "os.chdir": "chdir",
    **dict.fromkeys(("shutil.move", "os.rename", "os.replace"), "move"),
    **dict.fromkeys(("shutil.copy", "shutil.copy2", "shutil.copyfile", "shutil.copytree"), "copy"),
}
_PATH_METHODS = {
    "read_text": "read",
    "read_bytes": "read",
    "write_text": "rewrite",
    "write_bytes": "rewrite",
    "unlink": "delete",
    "rename": "move",
}
_SPAWNERS = ("os.system", "os.popen", "subprocess.")
_PRINTERS = ("print", "pprint", "pprint.pprint", "sys.stdout.write", "sys.stderr.write")
_SAME_PATH = ("str", "fspath", "abspath", "realpath", "normpath", "resolve", "absolute", "list")
_SUMMARIES = ("len", "bool", "sum", "any", "all", "hexdigest", "keys", "count", "exists", "type")
_UNKNOWN = unknown_text("…", filled=True)


class Value:
    """A string or path, a list of values, or neither; and the files whose content it holds."""

    def __init__(
        self,
        text: str | None = None,
        items: "list[Value] | None" = None,
        reads: list[Access] | None = None,
    ) -> None:
        self.text = text if text is None or len(text) < MAX_CHARACTERS else None
        self.items, self.reads = items, reads or []


def _mixed(values: list[Value]) -> list[Access]:
    return list({id(read): read for value in values for read in value.reads}.values())


def scan_python(run: Run, code: str, argv: list[str]) -> Output:
    if len(code) > MAX_SCRIPT_BYTES:
        return opaque()
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
        scanner = _Scanner(run, argv)
        scanner.value(tree)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return opaque()
    return opaque(scanner.printed)


class _Scanner:
    def __init__(self, run: Run, argv: list[str]) -> None:
        self.run = run
        self.imports: dict[str, str] = {}
        self.names = {
            "sys.argv": Value(items=[Value(arg) for arg in argv]),
            "sys.stdin": Value(reads=run.stdin.reads),
        }
        self.printed: list[Access] = []
        self.visits = 0

    def value(self, node: ast.AST) -> Value:
        self.visits += 1
        match node:
            case ast.Constant(value=str(text)):
                return Value(text)
            case ast.Import() | ast.ImportFrom():
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                self.imports |= {a.asname or a.name: prefix + a.name for a in node.names}
            case ast.Name() | ast.Attribute() if self.dotted(node) in self.names:
                return self.names[self.dotted(node)]
            case ast.Attribute(value=inner, attr=attribute):
                owner = self.value(inner)
                parent = owner.text and attribute == "parent" and self.run.resolve(owner.text)
                return Value(os.path.dirname(parent) if parent else None, reads=owner.reads)
            case ast.Assign(targets=[target], value=inner) | ast.withitem(
                inner, ast.Name() as target
            ):
                self.bind(target, self.value(inner))
            case ast.For(target=target, iter=source, body=body):
                self.loop(target, source, list(body))
            case ast.ListComp(element, [first]) | ast.GeneratorExp(element, [first]):
                return Value(reads=self.loop(first.target, first.iter, [element]))
            case ast.List(elts=elements) | ast.Tuple(elts=elements):
                items = [self.value(element) for element in elements]
                return Value(items=items, reads=_mixed(items))
            case ast.JoinedStr(values=parts):
                items = [self.value(getattr(p, "value", p) if _is_field(p) else p) for p in parts]
                text = "".join(_UNKNOWN if item.text is None else item.text for item in items)
                return Value(text, reads=_mixed(items))
            case ast.BinOp(left=left, op=ast.Add() | ast.Div() as operator, right=right):
                pair = [self.value(left), self.value(right)]
                texts = [_UNKNOWN if item.text is None else item.text for item in pair]
                text = "".join(texts) if isinstance(operator, ast.Add) else os.path.join(*texts)
                return Value(text, reads=_mixed(pair))
            case ast.Subscript(value=inner, slice=ast.Constant(value=key)):
                return self.item(inner, key)
            case ast.Compare():
                self.children(node)
            case ast.Call():
                return self.call(node)
            case _:
                return Value(reads=_mixed(self.children(node)))
        return Value()

    def children(self, node: ast.AST) -> list[Value]:
        return [self.value(child) for child in ast.iter_child_nodes(node)]

    def bind(self, target: ast.AST, value: Value) -> None:
        for node in ast.walk(target):
            if isinstance(node, ast.Name):
                self.names[node.id] = value if node is target else Value(reads=value.reads)

    def loop(self, target: ast.AST, source: ast.AST, body: list[ast.AST]) -> list[Access]:
        over, results = self.value(source), []
        for item in over.items or [Value(reads=over.reads)]:
            self.bind(target, item)
            results += [self.value(node) for node in body]
            if self.visits > MAX_SCRIPT_BYTES or self.run.analysis.over_budget:
                break
        return _mixed(results)

    def item(self, node: ast.AST, key: object) -> Value:
        if self.dotted(node) == "os.environ":
            return self.variable(str(key))
        owner = self.value(node)
        if key == 0 and re.search(r"\.(split|partition)\('='", ast.unparse(node)):
            return Value()  # a setting's name, without its value
        if owner.items and isinstance(key, int) and key < len(owner.items):
            return owner.items[key]
        return Value(reads=owner.reads + _mixed([self.names.get("os.environ", Value())]))

    def variable(self, name: str | None) -> Value:
        found = self.run.child().get(name or "")
        loaded = self.names.get("os.environ", Value()).reads
        return Value(found[0]) if found and known(found[0]) else Value(reads=loaded)

    def dotted(self, node: ast.AST) -> str:
        match node:
            case ast.Name(id=name):
                return self.imports.get(name, name)
            case ast.Attribute(value=inner, attr=attribute):
                return f"{self.dotted(inner)}.{attribute}"
            case ast.Call(func=ast.Name(id="__import__"), args=[ast.Constant(value=str(name))]):
                return name
        return ""

    def call(self, node: ast.Call) -> Value:
        name, run = self.dotted(node.func), self.run
        method = name.rpartition(".")[2]
        owner = self.value(node.func.value) if isinstance(node.func, ast.Attribute) else Value()
        args = [self.value(arg) for arg in node.args]
        named = {keyword.arg: self.value(keyword.value) for keyword in node.keywords}
        reads = _mixed([owner, *args, *named.values()])
        subjects = args if owner.text is None else [owner, *args]
        first, second, *_ = *(subject.text for subject in subjects), None, None
        if name in _PRINTERS or (name == "json.dump" and "stdout" in ast.dump(node)):
            self.printed += reads
        elif name.startswith(_SPAWNERS) and args:
            words = [_UNKNOWN if item.text is None else item.text for item in args[0].items or []]
            output = spawn(run, first or words, named.get("cwd", Value()).text)
            if "output" not in name and "popen" not in name and "capture_output" not in named:
                output.show()
            return Value(reads=output.reads)
        elif method == "open" and name != "os.open":
            mode = second or named.get("mode", Value()).text or "r"
            action = {"w": "rewrite", "a": "append", "x": "overwrite"}.get(mode[0], "read")
            return Value(reads=act(run, "edit" if mode[:2] == "r+" else action, first))
        elif action := _FUNCTIONS.get(name) or (owner.text and _PATH_METHODS.get(method)) or "":
            return Value(reads=act(run, action, first, second))
        elif method == "read" and args and first and isinstance(node.func, ast.Attribute):
            self.bind(node.func.value, Value(reads=act(run, "read", first)))  # as configparser does
        elif method in ("dotenv_values", "load_dotenv"):
            loaded = Value(reads=act(run, "read", first or ".env"))
            if method == "dotenv_values":
                return loaded
            self.names["os.environ"] = loaded
        elif name in ("os.getenv", "os.environ.get"):
            return self.variable(first)
        elif method not in _SUMMARIES:
            return self.path(name, subjects) or Value(reads=reads)
        return Value()

    def path(self, name: str, subjects: list[Value]) -> Value | None:
        """The result of a call that only builds paths."""
        method, scope = name.rpartition(".")[2], self.run.scope
        texts = [_UNKNOWN if subject.text is None else subject.text for subject in subjects]
        if method in ("home", "cwd", "getcwd"):
            return Value(scope.home if method == "home" else scope.cwd)
        if method in ("Path", "joinpath") or name == "os.path.join":
            return Value(os.path.join(*texts or ["."]))
        if not subjects:
            return None
        if method in _SAME_PATH or method == "sorted":
            return subjects[0]
        if method == "expanduser":
            return Value(scope.home + texts[0][1:] if texts[0][:1] == "~" else texts[0])
        if method == "split" and len(subjects) == 1 and subjects[0].text:
            return Value(items=[Value(word) for word in texts[0].split()])
        if method in ("glob", "rglob", "iglob", "iterdir") and all(map(known, texts)):
            from cpo_plugin.shell.globs import expand_glob

            middle = {"rglob": ["**"], "iterdir": ["*"]}.get(method, [])
            pattern = (
                texts[0]
                if name.startswith("glob.")
                else "/".join([escape(texts[0]), *middle, *texts[1:]])
            )
            return Value(items=[Value(found) for found in expand_glob(scope, pattern)])
        return None


def _is_field(node: ast.AST) -> bool:
    return isinstance(node, ast.FormattedValue)
