"""The failure that CPO can explain."""


class CpoError(Exception):
    """Its message names the cause and, where there is one, the fix."""


def describe(error: BaseException) -> str:
    """One line for a person, whether or not the failure was foreseen."""
    if isinstance(error, CpoError):
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        return f"it needs the package {error.name}, which is not installed here. Run `cpo doctor`"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"{type(error).__name__}: {error}"
