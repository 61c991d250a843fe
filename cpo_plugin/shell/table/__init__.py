"""The built-in programs, as data.

A module's `ROWS` maps names to a `row.Program`, the same type that a user declares in cpo.toml.
A key lists the names that share the row, separated by commas, and the first of them is the row's
own name. A name with a space in it, such as `uv run`, is a subcommand.

To add a program, add a row. Only what no row can say needs code in `shell/handlers/`.
"""
