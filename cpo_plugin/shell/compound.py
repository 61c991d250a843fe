"""Conditions, loops and function definitions."""

from collections.abc import Callable

from cpo_plugin.shell import walk, words
from cpo_plugin.shell.output import NO_ITEM, Output, opaque
from cpo_plugin.shell.patterns import matches
from cpo_plugin.shell.scope import Scope, hides_code
from cpo_plugin.shell.shfmt import Node
from cpo_plugin.shell.unknowns import emptied, known, unknown_text


def visit_compound(scope: Scope, node: Node) -> Output:
    if visit := _VISITORS.get(node["Type"]):
        return visit(scope, node)
    if node["Type"] not in ("ArithmCmd", "LetClause"):
        scope.analysis.mark_incomplete()
    walk.embedded(scope, node)
    return _tested()


def _tested() -> Output:
    output = Output()
    output.is_test = True
    return output


def _either(outputs: list[Output]) -> Output:
    """The output of whichever branch is taken."""
    if len(outputs) == 1:
        return outputs[0]
    reads = [access for output in outputs for access in output.reads]
    return opaque(reads) if any(output.parts for output in outputs) else Output(reads=reads)


def _join(scope: Scope, branches: list[Scope]) -> None:
    scope.__dict__.update(branches[0].__dict__)
    for branch in branches[1:]:
        scope.merge(branch)


def _if(scope: Scope, node: Node) -> Output:
    output, branches, outputs = Output(), [], []
    rest: Scope | None = scope.fork()
    while node and rest:
        condition = walk.statements(rest, node.get("Cond", []))
        output.extend(condition)
        # A script file often has one branch for each way to call it, so there the answer counts.
        truth = True if "Cond" not in node else condition.truth if scope.in_file else None
        if truth is not None and "Cond" in node:
            scope.analysis.mark_incomplete()
        if truth is not False:
            branches.append(walk.assuming(rest, condition, True))
            outputs.append(walk.statements(branches[-1], node.get("Then", [])))
        rest = None if truth else walk.assuming(rest, condition, False)
        node = node.get("Else", {})
    _join(scope, [*branches, rest] if rest else branches)
    output.extend(_either([*outputs, Output()] if rest else outputs))
    return output


def _case(scope: Scope, node: Node) -> Output:
    subject = words.string(scope, node["Word"])
    items = node.get("Items", [])
    choices = [[words.pattern(scope, word) for word in item["Patterns"]] for item in items]
    certain = known(subject) and all(known(choice) for group in choices for choice in group)
    if scope.in_file and certain and all(item.get("Op", ";;") == ";;" for item in items):
        scope.analysis.mark_incomplete()
        for item, group in zip(items, choices, strict=True):
            if any(matches(choice, subject) for choice in group):
                return walk.statements(scope, item.get("Stmts", []))
        return Output()
    branches = [scope.fork() for _ in items]
    outputs = [walk.statements(b, i.get("Stmts", [])) for b, i in zip(branches, items, strict=True)]
    exhaustive = any("*" in group for group in choices)
    _join(scope, branches if exhaustive else [*branches, scope.fork()])
    return _either([*outputs, Output()])


def _each(scope: Scope, items: list[str], bind: Callable[[str], None], body: list[Node]) -> Output:
    output = Output()
    for item in scope.analysis.bounded(items):
        bind(item)
        output.extend(walk.statements(scope, body))
        scope.exited = False
    return output


def _for(scope: Scope, node: Node) -> Output:
    loop, body = node["Loop"], node.get("Do", [])
    if loop["Type"] != "WordIter":
        walk.embedded(scope, loop)
        return _repeat(scope, [], body)
    name = loop["Name"]["Value"]
    items = [field for word in loop.get("Items", []) for field in words.fields(scope, word)]
    if "InPos" not in loop:
        items = [unknown_text("$@")] if scope.arguments is None else scope.arguments
    analysis = scope.analysis
    items = [
        item
        if known(item) or emptied(item)
        else analysis.unknown_from(f"${name}", analysis.reads_in([item]), filled=True)
        for item in items
    ]
    items = items or [NO_ITEM]
    if not all(map(known, items)):
        _forget(scope, body)
    return _each(scope, items, lambda item: scope.set(name, item), body)


def _while(scope: Scope, node: Node) -> Output:
    condition, body, stdin = node.get("Cond", []), node.get("Do", []), scope.stdin
    first = condition[0].get("Cmd", {}) if condition else {}
    first = first["X"].get("Cmd", {}) if first.get("Type") == "BinaryCmd" else first
    program = first["Args"][0]["Parts"][0].get("Value") if first.get("Args") else None
    if program != "read" or stdin is None:
        return _repeat(scope, condition, body)

    def read(line: str) -> None:
        scope.stdin = Output(line, reads=stdin.reads)
        walk.statements(scope, condition)
        scope.stdin = None

    lines = stdin.lines() or [NO_ITEM]
    if not all(map(known, lines)):
        _forget(scope, body)
    output = _each(scope, lines, read, body)
    scope.stdin = stdin
    return output


def _repeat(scope: Scope, condition: list[Node], body: list[Node]) -> Output:
    """One pass stands for all, so whatever the loop assigns is unknown from the start."""
    _forget(scope, condition + body)
    output = walk.statements(scope, condition)
    inner = scope.fork()
    output.extend(_either([walk.statements(inner, body), Output()]))
    inner.exited = False
    scope.merge(inner)
    return output


def _forget(scope: Scope, nodes: list[Node]) -> None:
    pending: list[object] = [nodes]
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending += item
        elif isinstance(item, dict):
            for assignment in item.get("Assigns", []) if "Args" not in item else []:
                name = assignment["Name"]["Value"]
                scope.set(name, unknown_text(f"${name}", filled=any(scope.variables.get(name, ()))))
            if [part.get("Value") for part in item.get("Parts", [])] == ["shift"]:
                scope.arguments = None
            pending += item.values()


def _function(scope: Scope, node: Node) -> Output:
    names = [node["Name"]] if "Name" in node else node.get("Names", [])
    for name in names:
        scope.functions[name["Value"]] = node["Body"], scope.source
    # zsh runs a function without a name at once.
    return Output() if names else walk.statement(scope, node["Body"])


def _test(scope: Scope, node: Node) -> Output:
    from cpo_plugin.shell.conditions import judge_test

    def flatten(test: Node) -> list[str]:
        if test["Type"] == "Word":
            return [words.string(scope, test)]
        left, operator = flatten(test["X"]), [test["Op"]] if "Op" in test else []
        return left + operator + flatten(test["Y"]) if "Y" in test else operator + left

    args = flatten(node["X"])
    if any(map(hides_code, args)):
        scope.analysis.mark_incomplete()
    return judge_test(scope, args)


def _prefixed(scope: Scope, node: Node) -> Output:
    """`time` and `coproc`."""
    if "Stmt" not in node:
        return Output()
    if "Name" in node:  # `coproc NAME` assigns the variable
        name = words.string(scope, node["Name"])
        scope.set(name, unknown_text(f"${name}", filled=True))
    extra = {"Background": True} if node["Type"] == "CoprocClause" else {}
    return walk.statement(scope, node["Stmt"] | extra)


_VISITORS: dict[str, Callable[[Scope, Node], Output]] = {
    "IfClause": _if,
    "CaseClause": _case,
    "ForClause": _for,
    "WhileClause": _while,
    "FuncDecl": _function,
    "TestClause": _test,
    "TimeClause": _prefixed,
    "CoprocClause": _prefixed,
}
