"""PowerShell statements and expressions. Every value is an Output, with one item on each line."""

import os
import re

from tree_sitter import Node

from cpo_plugin.shell import access, limits
from cpo_plugin.shell.model import Redirect
from cpo_plugin.shell.output import NO_ITEM, Output, opaque
from cpo_plugin.shell.powershell import cmdlets, commands
from cpo_plugin.shell.powershell.syntax import parse
from cpo_plugin.shell.scope import Scope
from cpo_plugin.shell.unknowns import OPAQUE, as_written, unknown_text

_PIECE = r"(?s)`(.)|\$\{([^}]*)\}|\$((?:\w+:)?\w+)|\"\""
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_AUTOMATIC = {"true": "True", "false": "False", "null": ""}
_ENVIRONMENT = {"USERPROFILE": "HOME", "TEMP": "TMPDIR", "TMP": "TMPDIR"}
_SAME_OBJECT = ("fullname", "path", "providerpath", "pspath", "trim", "tostring")


def run_powershell(scope: Scope, text: str) -> Output:
    # A cmdlet that is not in our table may do anything, and the grammar has gaps.
    scope.analysis.mark_incomplete()
    scope.analysis.disk.uncertain = scope.dotglob = True
    return Walker(text).visit(scope, None)


class Walker:
    def __init__(self, text: str) -> None:
        self.source = text.encode()
        self.root = parse(self.source)
        self.functions: dict[str, Node] = {}

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def visit(self, scope: Scope, node: Node | None) -> Output:
        node = node or self.root
        while node.child_count == 1 and node.type.endswith("_expression"):
            node = node.children[0]
        scope.analysis.spend(100)
        if method := getattr(self, f"_{node.type}", None):
            output: Output = method(scope, node)
            return output
        if not node.named_children:
            return Output(self.text(node) + "\n") if node.type.endswith("literal") else Output()
        output = Output()
        for child in node.named_children:
            output.extend(self.visit(scope, child))
        if node.type == "comparison_expression" and "-replace" not in self.text(node).lower():
            return opaque()
        computed = node.type.endswith("_expression") and node.type not in _LISTS
        return opaque(output.reads) if computed or node.type == "element_access" else output

    def values(self, scope: Scope, node: Node) -> list[str]:
        """A string stays in one piece. What commands print is split into lines."""
        while node.named_child_count == 1 and node.type not in ("string_literal", "command"):
            if node.type == "expression_with_unary_operator":
                break
            node = node.named_children[0]
        if node.type == "array_literal_expression":
            return [value for item in node.named_children for value in self.values(scope, item)]
        if node.type == "variable":
            return self.lookup(scope, self.text(node).strip("${}"))
        if node.type in ("generic_token", "command_parameter", "command_name"):
            return [self.bare(scope, self.text(node))]
        output = self.visit(scope, node)
        if OPAQUE in output.text():
            return [scope.analysis.unknown_from(self.text(node), output.reads)]
        return [output.text()[:-1]] if node.type == "string_literal" else output.lines()

    def lookup(self, scope: Scope, name: str) -> list[str]:
        key = name.lower()
        if key.startswith("env:"):
            spelled = _ENVIRONMENT.get(name[4:].upper(), name[4:].upper())
            return scope.get(spelled) or [unknown_text(f"${name}")]
        if key in _AUTOMATIC:
            return [_AUTOMATIC[key]]
        found = scope.get(key.upper()) if key in ("home", "pwd") else scope.variables.get(f"${key}")
        return [unknown_text(f"${name}")] if found is None else found

    def interpolate(self, scope: Scope, text: str) -> str:
        def piece(match: re.Match[str]) -> str:
            if match[1]:
                return _ESCAPES.get(match[1], match[1])
            name = match[2] or match[3]
            value = " ".join(self.lookup(scope, name)) if name else '"'
            scope.analysis.spend(len(value))
            return value

        return re.sub(_PIECE, piece, text)

    def bare(self, scope: Scope, text: str) -> str:
        pieces = re.findall(r"""'[^']*'|"[^"]*"|[^'"]+""", text)
        return "".join(
            p[1:-1] if p[0] == "'" else self.interpolate(scope, p.strip('"')) for p in pieces
        )

    def _variable(self, scope: Scope, node: Node) -> Output:
        found = self.lookup(scope, self.text(node).strip("${}"))
        return Output(*(value + "\n" for value in found), reads=scope.analysis.reads_in(found))

    def _string_literal(self, scope: Scope, node: Node) -> Output:
        whole = self.text(node)
        if whole.startswith(("'", "@'")):
            text = whole[1:-1].replace("''", "'") if whole[0] == "'" else whole[2:-2].strip("\r\n")
            return Output(text + "\n")
        edge = 2 if whole[0] == "@" else 1
        text, position = "", node.start_byte + edge
        for inner in node.named_children[0].named_children:
            if inner.type == "sub_expression":
                text += self.interpolate(scope, self.source[position : inner.start_byte].decode())
                text += " ".join(self.values(scope, inner))
                position = inner.end_byte
        text += self.interpolate(scope, self.source[position : node.end_byte - edge].decode())
        text = text.strip("\r\n") if edge == 2 else text
        return Output(text + "\n", reads=scope.analysis.reads_in([text]))

    def _additive_expression(self, scope: Scope, node: Node) -> Output:
        text = "".join("".join(self.values(scope, child)) for child in node.named_children)
        reads = scope.analysis.reads_in([text])
        return (
            Output(text + "\n", reads=reads)
            if self.text(node.children[1]) == "+"
            else opaque(reads)
        )

    def _expression_with_unary_operator(self, scope: Scope, node: Node) -> Output:
        inner = self.visit(scope, node.named_children[-1])
        if not self.text(node).lower().startswith(("!", "-not")):
            return opaque(inner.reads)
        inner.negate()
        inner.parts, inner.reads = [OPAQUE], []
        return inner

    def _member_access(self, scope: Scope, node: Node) -> Output:
        owner, member = self.visit(scope, node.children[0]), self.text(node.children[-1]).lower()
        if member == "name" and not owner.reads:
            return Output(*(os.path.basename(line) + "\n" for line in owner.lines()))
        if member in _SAME_OBJECT:
            return owner
        return opaque(() if member in ("count", "length") else owner.reads)

    def _invokation_expression(self, scope: Scope, node: Node) -> Output:
        lists = node.children[-1].named_children
        arguments = [self.values(scope, item) for group in lists for item in group.named_children]
        owner, member = node.children[0], self.text(node.children[-2]).lower()
        if owner.type == "type_literal":
            flat = [value for values in arguments for value in values]
            return commands.dotnet(scope, self.text(owner), member, flat)
        output = self.visit(scope, owner)
        if member == "delete":
            for path in output.lines():
                commands.dotnet(scope, "[IO.File]", member, [path])
        return output if member in _SAME_OBJECT else opaque(output.reads)

    def _assignment_expression(self, scope: Scope, node: Node) -> Output:
        name = self.text(node.children[0]).rpartition("]")[2].strip("${} ")
        values = self.values(scope, node.children[-1])
        if self.text(node.children[1]) != "=":
            values = [scope.analysis.unknown_from(f"${name}", scope.analysis.reads_in(values))]
        if name.lower().startswith("env:"):
            scope.set(name[4:].upper(), *values)
            scope.exported |= {name[4:].upper()}
        else:
            scope.variables[f"${name.lower()}"] = values
        return Output()

    def _if_statement(self, scope: Scope, node: Node) -> Output:
        condition, block, *rest = [c for c in node.named_children if c.type != "comment"]
        answer = self.visit(scope, condition)
        taken, other = scope.assuming(answer, True), scope.assuming(answer, False)
        output = self.visit(taken, block)
        for clause in rest:
            output.extend(self.visit(other, clause))
        taken.merge(other)
        scope.__dict__.update(taken.__dict__)
        return opaque(output.reads)

    def _foreach_statement(self, scope: Scope, node: Node) -> Output:
        *_, variable, source, block = [c for c in node.named_children if c.type != "comment"]
        return self.each(scope, self.text(variable).lower(), self.values(scope, source), block)

    def each(self, scope: Scope, name: str, items: list[str], block: Node) -> Output:
        output = Output()
        for item in scope.analysis.bounded(items or [NO_ITEM]):
            scope.variables[name] = [item]
            output.extend(self.visit(scope, block))
        return output

    def _function_statement(self, scope: Scope, node: Node) -> Output:
        self.functions[self.text(node.named_children[0]).lower()] = node
        return Output()

    def _pipeline_chain(self, scope: Scope, node: Node) -> Output:
        outer = scope.stdin, scope.piped_from
        listed, output = scope.analysis.script.commands, Output()
        if node.named_child_count > limits.MAX_CHAIN:
            raise limits.past_limit(f"more than {limits.MAX_CHAIN} commands in one chain")
        for stage in node.named_children:
            first = len(listed)
            if stage.type == "redirections":
                output = self.redirect(scope, output, stage.named_children)
            elif stage.type != "comment":
                output = self.visit(scope, stage)
            scope.stdin = output
            scope.piped_from = (*scope.piped_from, *(c.program for c in listed[first:][-1:]))
        scope.stdin, scope.piped_from = outer
        return output

    def redirect(self, scope: Scope, output: Output, nodes: list[Node]) -> Output:
        script = scope.analysis.script
        for node in nodes:
            if node.named_child_count < 2:  # `2>&1`
                continue
            operator = self.text(node.named_children[0])
            target = "".join(self.values(scope, node.named_children[-1].named_children[-1]))
            script.redirects.append(
                Redirect(op=operator.lstrip("*123456"), target=as_written(target))
            )
            takes_stdout = operator[0] in ">*1"
            access.write(
                scope,
                cmdlets.as_path(scope, target),
                "append" if ">>" in operator else "overwrite",
                operator,
                script.commands[-1] if script.commands else None,
                content=output if takes_stdout else None,
            )
            output = Output() if takes_stdout else output
        return output

    def _command(self, scope: Scope, node: Node) -> Output:
        named = [c for c in node.named_children if c.type != "command_invokation_operator"]
        elements = named[1].named_children if named[1:] else []
        redirections = [element for element in elements if element.type == "redirection"]
        arguments = [element for element in elements if element.type != "redirection"]
        if self.text(named[0]).startswith("{"):
            return self.visit(scope, named[0])
        name = "".join(self.values(scope, named[0]))
        return self.redirect(scope, commands.call(self, scope, name, arguments), redirections)

    def native(self, scope: Scope, name: str, arguments: list[list[str]]) -> Output:
        argv = [name.replace("\\", "/")]
        for value in (value for values in arguments for value in values):
            is_path = re.match(r"~|\.\.?\\|[\w./-]+\\[\w.]", value) and " " not in value
            argv += cmdlets.expand(scope, [value]) if is_path or value == "*" else [value]
        return scope.invoke(argv, scope.environment())


_LISTS = (
    "array_literal_expression",
    "array_expression",
    "parenthesized_expression",
    "sub_expression",
    "script_block_expression",
    "cast_expression",
)
