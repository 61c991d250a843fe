"""The policy language: its files, their checking at load, the layers and trust.

Loading runs in this order:

    sources    finds the files
    loading    returns the cached rules if none has changed, or else calls
    layers     which decides what is in force, and for each bundle calls
    compiler   which checks `on` (triggers), `when` (conditions), `let` and `then`

The result is a `model.Rulebook`. The language's words are declared in `operators`, `values`,
`effects`, `let_forms` and `syntax`.
"""
