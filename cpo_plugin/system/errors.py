"""Errors that CPO can explain to its user."""


class CpoError(Exception):
    """An expected failure. Its message names the cause and, where there is one, the fix."""


def describe(error: BaseException) -> str:
    """Describe any error in one line, for a person to read."""
    if isinstance(error, CpoError):
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        return f"it needs the package {error.name}, which is not installed here. Run `cpo doctor`"
    if isinstance(error, OSError) and error.strerror:
        if error.filename:
            return f"{error.filename}: {error.strerror}"
        return error.strerror
    return f"{type(error).__name__}: {error}"
