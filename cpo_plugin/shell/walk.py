"""Statements, in the order in which a shell would get to them. Every branch is visited."""

from collections.abc import Callable

from cpo_plugin.shell import limits, shfmt, simple, words, zsh
from cpo_plugin.shell.output import Output
from cpo_plugin.shell.scope import Scope
from cpo_plugin.shell.shfmt import Node
from cpo_plugin.shell.unknowns import known


def run_text(scope: Scope, text: str) -> Output:
    """Walk shell text in `scope`, as `eval` would."""
    analysis = scope.analysis
    if not known(text):
        analysis.mark_incomplete()
    if text not in analysis.trees:
        if len(analysis.trees) >= limits.MAX_PARSES:
            raise limits.past_limit(f"more than {limits.MAX_PARSES} nested scripts")
        analysis.trees[text] = _parse(text)
    outer = scope.source
    scope.source, tree = analysis.trees[text]
    try:
        return statements(scope, tree)
    finally:
        scope.source = outer


def _parse(text: str) -> tuple[str, list[Node]]:
    """The statements, and the text that their positions refer to."""
    try:
        tree = shfmt.parse(text)
    except shfmt.InvalidSyntax:
        if rewritten := _parse_short_forms(text):
            return rewritten
        raise
    if zsh.misleads_parser(text) and (rewritten := _parse_short_forms(text)):
        return rewritten
    return text, tree


def _parse_short_forms(text: str) -> tuple[str, list[Node]] | None:
    longer = zsh.in_long_forms(text)
    try:
        return None if longer == text else (longer, shfmt.parse(longer))
    except shfmt.InvalidSyntax:
        return None


def statements(scope: Scope, nodes: list[Node]) -> Output:
    output = Output()
    for node in nodes:
        output.extend(statement(scope, node))
        if scope.cwd_after_failed_cd is not None:
            if not scope.errexit and not scope.analysis.disk.is_folder(scope.cwd or ""):
                scope.cwd = scope.cwd_after_failed_cd
            scope.cwd_after_failed_cd = None
    return output


def statement(scope: Scope, node: Node) -> Output:
    analysis = scope.analysis
    analysis.steps += 1
    if analysis.steps > limits.MAX_COMMANDS:
        raise limits.past_limit(f"more than {limits.MAX_COMMANDS:,} commands")
    if analysis.depth > limits.MAX_NESTING:
        raise limits.past_limit(f"more than {limits.MAX_NESTING} levels of nesting")
    if "Background" in node or "Coprocess" in node or "Disown" in node:
        scope = scope.fork()
        scope.background = True
    analysis.depth += 1
    try:
        if "Redirs" in node:
            from cpo_plugin.shell.redirects import redirected

            if scope.may_be_zsh:
                node = zsh.with_forced_targets(node)
            output = redirected(scope, node, command)
        else:
            output = command(scope, node["Cmd"])
    finally:
        analysis.depth -= 1
    if "Negated" in node:
        output.negate()
    return output


def command(scope: Scope, node: Node) -> Output:
    if visit := _VISITORS.get(node["Type"]):
        return visit(scope, node)
    from cpo_plugin.shell.compound import visit_compound

    return visit_compound(scope, node)


def embedded(scope: Scope, node: object) -> None:
    """Visit the substitutions inside a construct whose own value is of no interest."""
    pending = list(node.values()) if isinstance(node, dict) else [node]
    if isinstance(node, dict) and node.get("Type") in ("BinaryArithm", "UnaryArithm"):
        _forget_assigned(scope, node)
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending += reversed(item)
        elif isinstance(item, dict):
            if item.get("Type") in ("CmdSubst", "ProcSubst"):
                words.values(scope, item)
                continue
            if item.get("Type") in ("BinaryArithm", "UnaryArithm"):
                _forget_assigned(scope, item)
            pending += reversed(item.values())


def _forget_assigned(scope: Scope, node: Node) -> None:
    operator, parts = node["Op"], node["X"].get("Parts", [{}])
    assigns = operator.endswith("=") and operator not in ("==", "!=", "<=", ">=")
    if (assigns or operator in ("++", "--")) and (name := parts[0].get("Value")):
        scope.set(name, scope.analysis.unknown_from(f"${name}", [], filled=True))


def assuming(scope: Scope, condition: Output, answer: bool) -> Scope:
    """The shell on the branch where `condition` gave `answer`."""
    branch = scope.fork()
    if answer in condition.absent_if:
        branch.absent |= {condition.absent_if[answer]}
    return branch


def _flatten(node: Node, operators: tuple[str, str]) -> list[tuple[str, Node]]:
    """A chain's links, each with the operator before it. shfmt nests them to the left."""
    links = []
    while True:
        links.append((node["Op"], node["Y"]))
        left = node["X"]
        node = left.get("Cmd", {})
        if node.get("Op") not in operators or "Redirs" in left or "Negated" in left:
            links.append(("", left))
            break
    if len(links) > limits.MAX_CHAIN:
        raise limits.past_limit(f"more than {limits.MAX_CHAIN} commands in one chain")
    return links[::-1]


def _binary(scope: Scope, node: Node) -> Output:
    if node["Op"] in ("|", "|&"):
        return _pipeline(scope, _flatten(node, ("|", "|&")))
    output = Output()
    # After `&&`, a command is taken to have succeeded. A test can go either way.
    skipped: Scope | None = None
    exited = scope.exited
    for operator, link in _flatten(node, ("&&", "||")):
        if operator == "||":
            failed = skipped or assuming(scope, output, False)
            if output.absent_if.get(True):
                scope.absent |= {output.absent_if[True]}
            output.extend(statement(failed, link))
            if failed.exited:
                scope.cwd_after_failed_cd = None
            scope.merge(failed)
            skipped = None
        else:
            if operator and output.is_test:
                skipped = skipped or assuming(scope, output, False)
                scope.absent = assuming(scope, output, True).absent
            output.extend(statement(scope, link))
    if skipped:
        scope.merge(skipped)
    scope.exited = exited
    output.truth, output.absent_if = None, {}
    return output


def _pipeline(scope: Scope, links: list[tuple[str, Node]]) -> Output:
    commands = scope.analysis.script.commands
    output, upstream = scope.stdin, scope.piped_from
    for _, link in links:
        stage, first = scope.fork(), len(commands)
        stage.stdin, stage.piped_from = output, upstream
        output = statement(stage, link)
        upstream = tuple(dict.fromkeys((*upstream, *(c.program for c in commands[first:]))))
    if scope.zsh:  # it runs the last stage in the shell itself, as in `… | read name`
        scope.variables, scope.cwd = stage.variables, stage.cwd
    return output or Output()


_VISITORS: dict[str, Callable[[Scope, Node], Output]] = {
    "CallExpr": lambda scope, node: simple.call(scope, node),
    "DeclClause": lambda scope, node: simple.declare(scope, node),
    "BinaryCmd": _binary,
    "Block": lambda scope, node: statements(scope, node.get("Stmts", [])),
    "Subshell": lambda scope, node: statements(scope.fork(), node.get("Stmts", [])),
}
