"""One hook from start to finish: bytes in, an answer out, whatever goes wrong."""

from collections.abc import Callable

from msgspec import Struct

from cpo_plugin.agents.decoding import Json, parse
from cpo_plugin.agents.protocol import Answer, HookInput, join_lines
from cpo_plugin.agents.registry import DEFAULT, host_for
from cpo_plugin.config import discovery
from cpo_plugin.config.loading import load
from cpo_plugin.engine import upkeep
from cpo_plugin.engine.context import RunContext
from cpo_plugin.engine.judge import judge
from cpo_plugin.engine.on_error import fails_open, failure_refuses
from cpo_plugin.engine.stores import state
from cpo_plugin.engine.watching import events_after_checkpoints, watched_events
from cpo_plugin.events.model import Kind
from cpo_plugin.language.findings import Decision, Verdict
from cpo_plugin.language.model import Rulebook
from cpo_plugin.system import files, places
from cpo_plugin.system.environment import Environment
from cpo_plugin.system.errors import describe
from cpo_plugin.system.text import printable


class HookOutcome(Struct):
    """The outcome of one hook."""

    answer: Answer
    # The policies in force and their files, at the times when the launcher should learn of them.
    in_force: tuple[Rulebook, discovery.Found] | None = None
    ends_session: bool = False


def handle(
    hook: str,
    payload: bytes,
    context: RunContext,
    leave_watch_list: Callable[[bytes], None] | None = None,
) -> HookOutcome:
    """Answer a hook. `hook` is its registered name, which serves if the payload is unreadable.

    `leave_watch_list` gets the hooks module's list as soon as the policies are loaded. If it waited
    for a slow judging, it could replace another hook's newer list.
    """
    handler = _Handler(hook, context, leave_watch_list)
    try:
        outcome = handler.run(payload)
    except Exception as error:
        outcome = HookOutcome(handler.report(error))
    outcome.ends_session = handler.kind is not None and handler.kind.name == "session.end"
    return outcome


class _Handler:
    """The steps of one hook. It keeps what they have found, so that a failure can be answered."""

    def __init__(
        self, hook: str, context: RunContext, leave_watch_list: Callable[[bytes], None] | None
    ) -> None:
        self.hook = hook
        self.context = context
        self.environment = context.environment
        self.rules: Rulebook | None = None
        self.host = DEFAULT
        self.kind: Kind | None = None
        self._leave_watch_list = leave_watch_list
        self._is_identified = False

    def run(self, payload: bytes) -> HookOutcome:
        """Parse the payload, load the policies, judge the call and render the decision."""
        fields = parse(payload)
        self._identify(fields)
        if self.hook == self.host.watch_query:
            rules, found = self._load_rules(self.host.project(fields, self.environment))
            watch_list = self.host.watch_list(rules, found, self.environment)
            return HookOutcome(Answer(watch_list), (rules, found))
        if self.kind is None or self.kind.unregistered:
            return HookOutcome(Answer())
        hook_input = HookInput(
            self.hook, fields, self.kind, self.environment, self.context.afterwards
        )
        early_answer = self.host.answer_early(hook_input)
        if early_answer is not None:
            return HookOutcome(early_answer)
        return self._judge(hook_input)

    def _judge(self, hook_input: HookInput) -> HookOutcome:
        host = self.host
        kind = hook_input.kind
        project = host.project(hook_input.payload, self.environment)
        rules, found = self._load_rules(project)
        fetch_failures: list[str] = []
        if kind.name == "session.start" and not all(pin.is_fetched for pin in rules.pins):
            fetch_failures = upkeep.fetch_missing_pins(rules, self.context)
            rules, found = self._load_rules(project)

        call = None
        decision = Decision()
        if kind.name in watched_events(rules) or self._ends_a_checkpoint(kind, rules):
            call = host.decode(hook_input.payload, kind, project, self.environment)
            state_file = state.file_of(call.session.id, self.environment)
            self.context.state = state.State(state_file, persist=True)
            decision = judge(call, rules, self.context).decision
        decision.message = join_lines(*fetch_failures, decision.message)

        outcome = HookOutcome(host.render(host.adapt(decision, hook_input, call), kind))
        if host.watch_query and (call is None or kind.name == "session.start"):
            outcome.in_force = (rules, found)
        return outcome

    def _load_rules(self, project: str) -> tuple[Rulebook, discovery.Found]:
        self.rules, found = _load(project, self.environment)
        if self.host.watch_query and self._leave_watch_list:
            self._leave_watch_list(self.host.watch_list(self.rules, found, self.environment))
        return self.rules, found

    def _ends_a_checkpoint(self, kind: Kind, rules: Rulebook) -> bool:
        if kind.name not in rules.derived(events_after_checkpoints):
            return False
        return not files.is_empty(places.running_calls(self.environment))

    def report(self, error: Exception) -> Answer:
        """Answer for a failure of CPO itself."""
        if not self._is_identified:
            self._identify({})
        if self.kind is None:
            return Answer()
        return self.host.render(self._decide_failure(self.kind, error), self.kind)

    def _identify(self, fields: Json) -> None:
        self.host = host_for(self.hook, fields, self.environment)
        self.kind = self.host.kind_of(fields, self.hook)
        self.environment = self.host.own_environment(fields, self.environment)
        self.context.environment = self.environment
        self._is_identified = True

    def _decide_failure(self, kind: Kind, error: Exception) -> Decision:
        text = printable(f"CPO could not check this: {describe(error)}")
        if fails_open(self.rules or self._rules_if_possible(), self.environment):
            return Decision(errors=[text])
        text += (
            f". Run `cpo doctor`, or start {self.host.product} with CPO_ON_ERROR=pass to go on"
            " unchecked."
        )
        if not failure_refuses(kind):
            return Decision(message=text)
        return Decision(Verdict.DENY, f"{text} [cpo]", failed=True)

    def _rules_if_possible(self) -> Rulebook:
        """Load the policies without the payload's help, to learn whether failures may pass."""
        try:
            rules, _ = _load(self.host.project({}, self.environment), self.environment)
        except Exception:
            return Rulebook()
        return rules


def _load(project: str, environment: Environment) -> tuple[Rulebook, discovery.Found]:
    found = discovery.find(project, environment)
    return load(project, found.files, environment), found
