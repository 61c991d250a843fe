"""Conditions, tests, arithmetic and function definitions."""

from cpo_plugin.shell.bash import words
from cpo_plugin.shell.bash.substitutions import run_embedded
from cpo_plugin.shell.conditions import judge_test
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.patterns import matches
from cpo_plugin.shell.scope import Function, Scope, hides_code
from cpo_plugin.shell.shfmt import Node
from cpo_plugin.shell.unknowns import known


def either_output(outputs: list[Output]) -> Output:
    """Give the output of whichever of these branches is taken."""
    if len(outputs) == 1:
        return outputs[0]
    reads = []
    for output in outputs:
        reads += output.reads
    if any(output.parts for output in outputs):
        return opaque(reads)
    return Output(reads=reads)


def _join_branches(scope: Scope, branches: list[Scope]) -> None:
    """Leave in `scope` what holds whichever of these branches is taken."""
    scope.become(branches[0])
    for branch in branches[1:]:
        scope.merge(branch)


def run_if(scope: Scope, node: Node) -> Output:
    """Walk an `if`, with each `elif` and its `else`."""
    run_statements = scope.interpreter.run_statements
    output = Output()
    branches = []
    branch_outputs = []
    # The shell in which no condition has held so far.
    remaining = scope.fork()
    clause = node
    while clause:
        condition = run_statements(remaining, clause.get("Cond", []))
        output.extend(condition)
        truth = _truth_of(scope, clause, condition)
        if truth is not False:
            branch = remaining.assuming(condition, True)
            branches.append(branch)
            branch_outputs.append(run_statements(branch, clause.get("Then", [])))
        if truth is True:
            break
        remaining = remaining.assuming(condition, False)
        clause = clause.get("Else", {})
    else:
        branches.append(remaining)
        branch_outputs.append(Output())
    _join_branches(scope, branches)
    output.extend(either_output(branch_outputs))
    return output


def _truth_of(scope: Scope, clause: Node, condition: Output) -> bool | None:
    """Say whether a clause of an `if` is taken. None means that both ways are walked.

    A script file often has one branch for each way to call it, so only there the answer counts.
    """
    if "Cond" not in clause:  # `else`
        return True
    if not scope.in_file or condition.truth is None:
        return None
    scope.analysis.mark_incomplete()
    return condition.truth


def run_case(scope: Scope, node: Node) -> Output:
    """Walk every arm of a `case`. In a script file, only the one that matches, if that is known."""
    run_statements = scope.interpreter.run_statements
    subject = words.string(scope, node["Word"])
    arms = node.get("Items", [])
    patterns_by_arm = []
    all_patterns = []
    for arm in arms:
        patterns = [words.pattern(scope, word) for word in arm["Patterns"]]
        patterns_by_arm.append(patterns)
        all_patterns += patterns

    falls_through = any(arm.get("Op", ";;") != ";;" for arm in arms)
    if scope.in_file and not falls_through and all(map(known, [subject, *all_patterns])):
        scope.analysis.mark_incomplete()
        for arm, patterns in zip(arms, patterns_by_arm, strict=True):
            if any(matches(pattern, subject) for pattern in patterns):
                return run_statements(scope, arm.get("Stmts", []))
        return Output()

    branches = []
    outputs = []
    for arm in arms:
        branch = scope.fork()
        branches.append(branch)
        outputs.append(run_statements(branch, arm.get("Stmts", [])))
    if "*" not in all_patterns:
        branches.append(scope.fork())
    _join_branches(scope, branches)
    return either_output([*outputs, Output()])


def define_function(scope: Scope, node: Node) -> Output:
    """Remember a function's body, which is walked when it is called."""
    names = node.get("Names", [])
    if "Name" in node:
        names = [node["Name"]]
    if not names:  # zsh runs a function without a name at once
        return scope.interpreter.run_statement(scope, node["Body"])
    for name in names:
        scope.functions[name["Value"]] = Function(node["Body"], scope.source)
    return Output()


def run_test(scope: Scope, node: Node) -> Output:
    """Walk `[[ … ]]`."""
    args = _test_arguments(scope, node["X"])
    if any(map(hides_code, args)):
        scope.analysis.mark_incomplete()
    return judge_test(scope, args)


def _test_arguments(scope: Scope, test: Node) -> list[str]:
    """Flatten a test's tree to the arguments that `test` would get."""
    if test["Type"] == "Word":
        return [words.string(scope, test)]
    first = _test_arguments(scope, test["X"])
    if "Y" in test:
        return [*first, test["Op"], *_test_arguments(scope, test["Y"])]
    if "Op" in test:
        return [test["Op"], *first]
    return first


def run_arithmetic(scope: Scope, node: Node) -> Output:
    """Walk `(( … ))` or `let`, as a test whose answer is unknown."""
    run_embedded(scope, node)
    output = Output()
    output.is_test = True
    return output


def run_unsupported(scope: Scope, node: Node) -> Output:
    """Walk the substitutions in a kind of command that CPO does not model."""
    scope.analysis.mark_incomplete()
    return run_arithmetic(scope, node)


def run_prefixed(scope: Scope, node: Node) -> Output:
    """Walk the statement after `time` or `coproc`."""
    if "Stmt" not in node:
        return Output()
    if "Name" in node:  # `coproc NAME` assigns the variable
        scope.set_unknown(words.string(scope, node["Name"]), filled=True)
    statement = node["Stmt"]
    if node["Type"] == "CoprocClause":
        statement = statement | {"Background": True}
    return scope.interpreter.run_statement(scope, statement)
