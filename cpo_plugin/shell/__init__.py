"""Turns shell text into the commands that it would run, and their effects. Executes nothing.

`analyze` is the way in, and `model` is the result. On the way:

1. `bash` or `powershell` walks the syntax tree and expands words, in a `Scope`.
2. `invoke` records each command and finds its handler, in `handlers` or `git`.
3. The handler gets a `Run`, through which `access` records reads and writes.

Nested code, as in `sudo rm x` or `sh -c '…'`, returns to step 1 or 2 through the scope's
`Interpreter`, so that imports point one way.
"""
