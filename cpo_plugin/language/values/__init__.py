"""The values that policies read, such as `git.branch`.

To add one, write a function with `@value` in a module here. Its return type is the value's type,
and its docstring is what users read in the reference. Name a new module in `registry.MODULES`.

The function's parameters name what it needs: the `subject`, or its `command`, `repo`, `access` or
`write`. Where the subject has no such thing, the function isn't called, and the value is an empty
list, false or null, as its type suggests.
"""
