"""What a command needs of the walk: the text and the values of its arguments' nodes."""

from typing import Protocol

from tree_sitter import Node

from cpo_plugin.shell.output import Output
from cpo_plugin.shell.scope import Scope

# One list of values for each argument, since `a, b` is a single argument.
Arguments = list[list[str]]


class Reader(Protocol):
    """Evaluates the nodes of one PowerShell text."""

    # The definitions met so far, by lower-case name.
    functions: dict[str, Node]

    def text(self, node: Node) -> str:
        """Return a node as it was written."""

    def visit(self, scope: Scope, node: Node) -> Output:
        """Record what a node does, and return its output with one item on each line."""

    def values(self, scope: Scope, node: Node) -> list[str]:
        """Record what a node does, and return its items."""

    def each(self, scope: Scope, variable: str, items: list[str], block: Node) -> Output:
        """Visit a block once for each item."""


def flatten(arguments: Arguments) -> list[str]:
    """Return all the arguments' values in one list."""
    return [value for values in arguments for value in values]
