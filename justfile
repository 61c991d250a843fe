# Needs uv. Without just: `uv run just RECIPE`.

set positional-arguments

# Run the tests
test *args:
    uv run --locked pytest -n 2 "$@"

# Lint, check types and check the direction of imports
check:
    uv run --locked ruff check
    uv run --locked ruff format --check
    uv run --locked mypy
    uv run --locked lint-imports

# Drive the real Claude Code, offline, against a scripted model (needs npm)
lab *args:
    uv run --locked pytest -o addopts=--import-mode=importlib tests/lab "$@"

# Rewrite the files that follow from declarations
generate:
    uv run --locked python scripts/generate.py
