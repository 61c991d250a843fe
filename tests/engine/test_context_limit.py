import random

import pytest

from cpo_plugin.engine.context_limit import MAX_CONTEXT, fit


def steers(box, *texts):
    rows = (
        f'[[policy]]\nid = "p{n}"\non = "shell.exec"\nthen.steer = "{text}"\n'
        for n, text in enumerate(texts)
    )
    box.bundle("".join(rows))
    return box.bash("true")


def test_texts_that_fit_arrive_whole_and_draw_no_notice(bare):
    reply = steers(bare, "a" * 5000, "b" * 4999)
    assert (len(reply.context), reply.message) == (MAX_CONTEXT, "")


def test_long_texts_share_the_room_and_both_sides_are_told(bare):
    reply = steers(bare, "a" * 6000, "b" * 6000, "Short.")
    assert len(reply.context) <= MAX_CONTEXT
    assert "a" * 4800 in reply.context and "b" * 4800 in reply.context
    assert reply.context.count("cut this text short") == 2 and "Short." in reply.context
    assert "team/p0, team/p1." in reply.message


def test_any_texts_fit_and_no_loss_goes_unmarked():
    chance = random.Random(1)
    for _ in range(200):
        sizes = chance.choices([5, 150, 900, 12000], k=chance.choice([1, 3, 30, 200]))
        texts = [chance.choice("a😀") * size for size in sizes]
        fitted = fit(texts)
        assert len("\n".join(fitted).encode("utf-16-le")) <= 2 * MAX_CONTEXT
        assert all(new == old or "[CPO " in new for new, old in zip(fitted, texts, strict=False))
        assert len(fitted) == len(texts) or "left out" in fitted[-1]


@pytest.mark.parametrize("template", ["{env.LONG}", "{env.HALF}{env.HALF}{env.HALF}"])
def test_a_cut_leaves_no_part_of_a_secret(bare, monkeypatch, template):
    secret = "k7Qz9xWv2LmPq4Rt8YbN3cJd5HfG6sAe"
    bare.write(".env", f"DB_PASSWORD={secret}\n")
    monkeypatch.setenv("LONG", f"{secret} " * 900)
    monkeypatch.setenv("HALF", f"{secret} " * 250 + "padding " * 80)
    context = steers(bare, template).context
    assert "[REDACTED]" in context
    assert secret[:4] not in context
