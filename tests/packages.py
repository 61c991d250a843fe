"""Marks for tests that need a package which the newest Pythons lack."""

import sys

import pytest

HAS_AST_GREP = sys.version_info < (3, 15)
NO_AST_GREP = "ast-grep-py has no wheel for this Python"
needs_ast_grep = pytest.mark.skipif(not HAS_AST_GREP, reason=NO_AST_GREP)
