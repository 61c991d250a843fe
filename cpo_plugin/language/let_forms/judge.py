"""`let.NAME.judge`: a model's answer to a yes-or-no question."""

from cpo_plugin.language.let_forms.base import TIMEOUT, Answer, Form, FormKey, LetScope, Table
from cpo_plugin.language.templates import placeholders
from cpo_plugin.language.values.registry import ASKS_MODEL


class Judge(Form):
    """Asks a model about some of the event's values."""

    name = "judge"
    keys = (
        FormKey("judge", str | None, "A yes-or-no question for a model. Gives yes and reason."),
        FormKey("about", list[str] | None, 'The values that the model sees: ["data.added"].'),
        TIMEOUT,
    )
    gives = Answer
    cost = ASKS_MODEL

    def mistake(self, table: Table) -> str | None:
        if not table["judge"].strip():
            return '"judge" is empty. Write a question that takes a yes or a no.'
        if not table["about"]:
            return '"about" is empty. Name what the model is to see, as in about = ["data.added"].'
        for path in placeholders(table["judge"]):
            return f'a question takes no placeholder. Put "{path}" in "about".'
        return None

    def reads(self, table: Table) -> list[str]:
        return list(table["about"])

    def compute(self, scope: LetScope, name: str, table: Table) -> Answer:
        return scope.answer_to(table)
