"""Commands joined by `|`, `&&` and `||`."""

from msgspec import Struct

from cpo_plugin.shell import limits
from cpo_plugin.shell.model import Command, hide_status
from cpo_plugin.shell.output import Output
from cpo_plugin.shell.scope import Scope
from cpo_plugin.shell.shfmt import Node

_PIPES = ("|", "|&")
_AND_OR = ("&&", "||")


class _Link(Struct):
    """One statement of a chain, and the operator before it. The first has none."""

    operator: str
    statement: Node


def run_chain(scope: Scope, node: Node) -> Output:
    """Walk a pipeline, or a list joined by `&&` and `||`."""
    if node["Op"] in _PIPES:
        return _run_pipeline(scope, _links(node, _PIPES))
    return _run_and_or(scope, _links(node, _AND_OR))


def _links(node: Node, operators: tuple[str, str]) -> list[_Link]:
    """Flatten a chain, which shfmt nests to the left."""
    links = []
    while True:
        links.append(_Link(node["Op"], node["Y"]))
        left = node["X"]
        node = left.get("Cmd", {})
        if node.get("Op") not in operators or "Redirs" in left or "Negated" in left:
            links.append(_Link("", left))
            break
    if len(links) > limits.MAX_CHAIN:
        raise limits.chain_too_long()
    links.reverse()
    return links


def _run_after_failure(scope: Scope, statement: Node, failed: list[Command]) -> Output:
    """Walk what follows `||`, for which a failed stash or commit has saved nothing."""
    script = scope.analysis.script
    failed_ids = set(map(id, failed))
    steps = script.git_steps
    undone = [step for step in steps if id(step.command) in failed_ids]
    kept = len(steps) - len(undone)
    del steps[kept:]
    first = len(script.commands)
    output = scope.interpreter.run_statement(scope, statement)
    for step in undone:
        step.fallbacks += script.commands[first:]
    steps[kept:kept] = undone
    return output


def _run_and_or(scope: Scope, links: list[_Link]) -> Output:
    """Walk a list. Before `&&` a command is taken to succeed, but a test can go either way."""
    run_statement = scope.interpreter.run_statement
    had_exited = scope.exited
    output = Output()
    # The shell as it is if a test failed, and so skipped the commands after its `&&`.
    skipped: Scope | None = None
    commands = scope.analysis.script.commands
    succeeded_before = scope.succeeded
    # Where the commands start whose failure still counts, and those of the latest link.
    counting = latest = len(commands)
    for link in links:
        if link.operator == "||":
            scope.succeeded = succeeded_before
            failed = skipped or scope.assuming(output, False)
            failed.succeeded = succeeded_before
            skipped = None
            if output.absent_if.get(True):
                scope.absent |= {output.absent_if[True]}
            output.extend(_run_after_failure(failed, link.statement, commands[latest:]))
            if failed.exited:  # as in `cd build || exit`
                scope.cwd_after_failed_cd = None
            if not failed.exited or commands[-1].args == ["0"]:
                hide_status(commands[counting:])
                counting = len(commands)
            latest = len(commands)
            scope.merge(failed)
            continue
        scope.note_success(commands[latest:])
        latest = len(commands)
        if link.operator == "&&" and output.is_test:
            if skipped is None:
                skipped = scope.assuming(output, False)
            scope.absent = scope.assuming(output, True).absent
        output.extend(run_statement(scope, link.statement))
    if skipped is not None:
        scope.merge(skipped)
    scope.exited = had_exited
    scope.succeeded = succeeded_before
    output.truth = None
    output.absent_if = {}
    return output


def _run_pipeline(scope: Scope, links: list[_Link]) -> Output:
    """Walk each stage in a subshell that reads the output of the stage before."""
    commands = scope.analysis.script.commands
    output = scope.stdin
    upstream = scope.piped_from
    start = len(commands)
    for link in links:
        stage = scope.fork()
        stage.stdin = output
        stage.piped_from = upstream
        first = len(commands)
        nearest = commands[max(start, first - limits.MAX_RELATED_COMMANDS) :]
        stage.upstream = (*scope.upstream, *nearest)[-limits.MAX_RELATED_COMMANDS :]
        output = scope.interpreter.run_statement(stage, link.statement)
        programs = [command.program for command in commands[first:]]
        upstream = tuple(dict.fromkeys([*upstream, *programs]))
    if not scope.pipefail:
        hide_status(commands[start:first])
    if scope.zsh:  # it runs the last stage in the shell itself, as in `… | read name`
        scope.variables = stage.variables
        scope.cwd = stage.cwd
    return output or Output()
