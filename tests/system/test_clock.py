import re
import sys

import pytest

from cpo_plugin.system.clock import Clock, OutOfTime


def search_for_ages():
    re.search("(a+)+$", "a" * 60 + "b")


def test_a_limit_interrupts_a_regex():
    clock = Clock()
    with pytest.raises(OutOfTime), clock.running(), clock.limit(0.01):
        search_for_ages()


def test_an_inner_limit_cannot_extend_an_outer_one():
    clock = Clock()
    with clock.limit(10):
        outer = clock.deadline
        with clock.limit(1000):
            assert clock.deadline == outer
        with clock.limit(1):
            assert clock.deadline < outer
        assert clock.deadline == outer


def test_what_is_called_at_each_tick_can_end_the_work():
    with pytest.raises(SystemExit), Clock(on_tick=sys.exit).running():
        search_for_ages()
