"""Splits what a database client is given into statements, without comments or quoted text."""

import re

# A quoted text, a function's body or a comment. A body that `DO` runs at once is no such thing.
_NOT_CODE = r"""(?sx)
    (?P<executed> \bEXECUTE \s+ (?:format\()? ' (?P<code> (?:[^']|'')*+ ) ' )
  | (?P<runs> \bDO \s+ \$\w*\$ )
  | (?P<text> "{3} .*? "{3} | ' (?:[^'\\]|''|\\.)*+ ' | \bAS \s+ (?P<tag>\$\w*\$) .*? (?P=tag) )
  | (?P<name> " [^"\n]*+ " )
  | --[^\n]* | /\*(?!!) .*? \*/ | (?<![^\n]) [ \t]* (?:\#|//) [^\n]*
"""
_OPENERS = r"(?i)^(?:(?:BEGIN|THEN|LOOP|FOR\b.*?\bLOOP|IF\b.*?\bTHEN|EXPLAIN ANALY[SZ]E)\s+)+"
_BEGINS = r"(?i)(?:BEGIN|START)(?: (?:TRAN\w*|WORK|IMMEDIATE))?"
_TABLE = r"""(?:IF (?:NOT )?EXISTS )?["`]?([\w.]+)"""
_MAKES_TABLE = rf"(?i)CREATE (?:TEMP\w* )?TABLE (?!IF){_TABLE}"
_TAKES_OVER_NAME = rf"(?i)ALTER TABLE \S+ RENAME TO {_TABLE}"
_USES_TABLE = (
    rf"(?i)(?:DROP TABLE|TRUNCATE(?: TABLE)?|DELETE FROM|UPDATE) {_TABLE}(?![^,]*,\s*\w+$)"
)


def split(text: str) -> list[str]:
    """Return each statement on one line, with each quoted text emptied."""
    code = re.sub(_NOT_CODE, _replacement, text, flags=re.IGNORECASE)
    # A client's own commands, such as `\c shop`, `.mode csv` and `GO`, end with their line.
    code = re.sub(r"(?im)^[ \t]*((?:\\|\.\w+\b(?!\()).*|GO[ \t]*)$", r";\1;", code)
    statements = (" ".join(statement.split()) for statement in code.split(";"))
    return [re.sub(_OPENERS, "", statement) for statement in statements if statement]


def _replacement(match: re.Match[str]) -> str:
    if match["executed"]:
        return f";{match['code']};"
    if match["runs"]:
        return ";"
    if match["name"]:
        return '""' if " " in match["name"] else match["name"]
    return "''" if match["text"] else " "


def lasting(statements: list[str]) -> list[str]:
    """Leave out what a ROLLBACK takes back, and what only clears up or rebuilds a table."""
    kept: list[str] = []
    transaction = None
    for statement in statements:
        if re.fullmatch(_BEGINS, statement):
            transaction = len(kept)
        elif statement.upper() == "ROLLBACK" and transaction is not None:
            del kept[transaction:]
        elif statement.upper().startswith("COMMIT"):
            transaction = None
        kept.append(statement)
    return _without_passing_tables(kept)


def _without_passing_tables(statements: list[str]) -> list[str]:
    renamed = (re.match(_TAKES_OVER_NAME, statement) for statement in statements)
    passing = {match[1].lower() for match in renamed if match}
    kept = []
    for statement in statements:
        made = re.match(_MAKES_TABLE, statement)
        used = re.match(_USES_TABLE, statement)
        if made:
            passing.add(made[1].lower())
        if not used or used[1].lower() not in passing:
            kept.append(statement)
    return kept
