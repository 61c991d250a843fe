"""`notify`: a desktop notification. Its text travels as one argument, never as script or markup."""

import contextlib
from collections.abc import Callable
from functools import partial

from cpo_plugin.language.effects.base import Conclusion, Effect, Firing, Merge
from cpo_plugin.language.findings import Finding, joined
from cpo_plugin.system import known_folders
from cpo_plugin.system.environment import Environment
from cpo_plugin.system.errors import CpoError
from cpo_plugin.system.jobs import Job
from cpo_plugin.system.text import printable, shorten

MAX_LENGTH = 300


class Notification(Finding, kw_only=True):
    """A `notify` that fired."""

    reached_desktop: bool = False


class Notify(Effect[Notification]):
    """Send a desktop and a terminal notification, without waiting. Not sent on a stop that
    another policy refuses."""

    name = "notify"
    waits_for_stop = True

    def apply(self, firing: Firing, value: str) -> None:
        firing.report(Notification(self.name, firing.text(value)))

    def act(self, findings: list[Notification], conclusion: Conclusion) -> None:
        from cpo_plugin.secrets.records import mask_secrets  # late: few hooks notify

        if not conclusion.live:
            return
        call = conclusion.call
        for finding in findings:
            finding.text = mask_secrets(finding.text, secrets=call.secrets)
            start = partial(conclusion.start, finding.label)
            finding.reached_desktop = _send_to_desktop(
                finding.text, start, call.environment, call.agent.product
            )

    def merge(self, findings: list[Notification], merge: Merge) -> None:
        """Ring the terminal only for those that did not reach the desktop."""
        unsent = [finding for finding in findings if not finding.reached_desktop]
        merge.decision.notification = joined(unsent)


def _send_to_desktop(
    text: str, start: Callable[[Job], object], environment: Environment, title: str
) -> bool:
    """Start this machine's notifier on the text. Return False if it has none."""
    for notifier in _notifiers(title):
        if environment.which(notifier[0]) is None:
            continue
        argv = (*notifier, one_line(text))
        with contextlib.suppress(CpoError):
            start(Job(argv, cwd=known_folders.ROOT, timeout=0, wait=False))
            return True
    return False


def _notifiers(title: str) -> list[tuple[str, ...]]:
    """Return the argv, all but its text, of macOS's notifier and of Linux's."""
    script = f'display notification (item 1 of argv) with title "{title}"'
    return [
        ("osascript", "-e", "on run argv", "-e", script, "-e", "end run", "--"),
        ("notify-send", f"--app-name={title}", "--"),
    ]


def one_line(text: str) -> str:
    """Make a text fit for a notification: one short, printable line."""
    return shorten(printable(" ".join(text.split())), MAX_LENGTH)
