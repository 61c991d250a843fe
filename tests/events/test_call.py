from cpo_plugin.agents.registry import DEFAULT
from cpo_plugin.events import KINDS
from cpo_plugin.events.call import Call
from cpo_plugin.events.lifecycle import TurnEnd
from cpo_plugin.events.model import Session
from cpo_plugin.system.environment import PROCESS


def test_a_view_has_another_project_and_the_same_events(box):
    project = str(box.project)
    call = Call(
        KINDS["turn.end"], Session(cwd=project, project=project), TurnEnd(), PROCESS, DEFAULT
    )
    view = call.seen_from(str(box.home))
    assert call.relative(f"{project}/a") == "a"
    assert view.relative(f"{project}/a") == "my project/a"
    assert view.events is call.events
