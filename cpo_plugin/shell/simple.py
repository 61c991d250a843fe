"""Simple commands: assignments, declarations and calls."""

from cpo_plugin.shell import walk, words
from cpo_plugin.shell.output import Output, opaque
from cpo_plugin.shell.scope import Scope, affects_programs
from cpo_plugin.shell.shfmt import Node
from cpo_plugin.shell.unknowns import known, unknown_text

_SECRET_WORDS = ("TOKEN", "SECRET", "PASS", "KEY", "CREDENTIAL")


def call(scope: Scope, node: Node) -> Output:
    argv = [field for word in node.get("Args", []) for field in words.fields(scope, word)]
    assignments = node.get("Assigns", [])
    if not argv:
        for assignment in assignments:
            _assign(scope, assignment)
        return Output()
    env = scope.environment()
    if assignments:
        inner = scope.fork()
        for assignment in assignments:
            name = assignment["Name"]["Value"]
            inner.variables[name] = _value(inner, assignment)
            env[name] = "".join(inner.variables[name][:1])
            if affects_programs(name) and (name, argv[0]) != ("IFS", "read"):
                scope.analysis.mark_incomplete()
    if argv[0] in scope.functions:
        return _call_function(scope, argv, env)
    return scope.invoke(argv, env)


def declare(scope: Scope, node: Node) -> Output:
    """`export`, `local`, `declare` and their like."""
    argv = [node["Variant"]["Value"]]
    names = []
    for argument in node.get("Args", []):
        if "Name" in argument:
            names.append(name := argument["Name"]["Value"])
            if argv[0] == "local" and scope.calling:
                scope.shadowed.setdefault(name, scope.variables.get(name))
            if "Naked" not in argument:
                _assign(scope, argument)
                name += "=" + " ".join(scope.variables[name])
            argv.append(name)
            continue
        for field in words.fields(scope, argument.get("Value", {})):
            argv.append(field)
            name, equals, value = field.partition("=")
            if equals and name.isidentifier():
                names.append(name)
                scope.set(name, value)
            elif not known(field) or (field.startswith("-") and set(field) & set("nilu")):
                scope.analysis.mark_incomplete()
                _load(scope, field)
    if argv[0] == "export" or "-x" in argv:
        scope.exported |= set(names)
    scope.invoke(argv, {})
    return Output()


def _load(scope: Scope, field: str) -> None:
    """`export $(cat .env)`."""
    from cpo_plugin.shell.settings_files import load_settings

    for file in scope.analysis.reads_in([field]):
        load_settings(scope, file)


def _assign(scope: Scope, node: Node) -> None:
    name, values = node["Name"]["Value"], _value(scope, node)
    # A token that a script file holds is not in the command, and must not get into its record.
    if scope.following and any(word in name.upper() for word in _SECRET_WORDS):
        values = [
            unknown_text(f"${name}", filled=True) if "/" not in v[:2] and known(v) else v
            for v in values
        ]
    scope.set(name, *values)


def _value(scope: Scope, node: Node) -> list[str]:
    name = node["Name"]["Value"]
    old = (scope.get(name) or [unknown_text(f"${name}")]) if "Append" in node else []
    elements = node.get("Array", {}).get("Elems", [])
    if "Index" in node or any("Index" in element for element in elements):
        walk.embedded(scope, node)
        return [unknown_text(f"${name}")]
    if "Array" in node:
        return old + [field for item in elements for field in words.fields(scope, item["Value"])]
    return ["".join(old[:1]) + words.string(scope, node.get("Value")), *old[1:]]


def _call_function(scope: Scope, argv: list[str], env: dict[str, str]) -> Output:
    if argv[0] in scope.calling or (scope.calling and scope.analysis.over_budget):
        # The call is listed, so that a rule can see a function that forks itself.
        scope.analysis.mark_incomplete()
        scope.invoke(argv, env)
        return opaque()
    outer = scope.arguments, scope.source, scope.calling, scope.shadowed, scope.exported
    body, scope.source = scope.functions[argv[0]]
    scope.arguments, scope.calling = argv[1:], (*scope.calling, argv[0])
    own = {name: value for name, value in env.items() if scope.variables.get(name) != [value]}
    scope.shadowed = {name: scope.variables.get(name) for name in own}
    scope.variables |= {name: [value] for name, value in own.items()}
    scope.exported |= own.keys()
    exited = scope.exited
    output = walk.statement(scope, body)
    for name, value in scope.shadowed.items():
        scope.variables[name] = [unknown_text(f"${name}")] if value is None else value
    scope.arguments, scope.source, scope.calling, scope.shadowed, exported = outer
    scope.exported = exported | (scope.exported - own.keys())
    scope.exited = exited
    return output
