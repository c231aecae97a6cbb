import os
import signal
from pathlib import Path

import pytest

from tests.fakes.server import Raw
from tests.fakes.turns import React, prompt_of, wait_until

pty = pytest.importorskip("pty")


def test_ctrl_c_cancels_the_turn_and_lines_can_be_edited(world, spawn):
    world.script(Raw(delay=100), React.answer("second"))
    keyboard, terminal = pty.openpty()
    child = spawn("chat", stdin=terminal, stdout=terminal)
    shown = b""

    def type_at_prompt(keys):
        nonlocal shown
        shown = b""
        while b"> " not in shown:
            shown += os.read(keyboard, 1000)
        os.write(keyboard, keys)

    type_at_prompt(b"first\n")
    wait_until(lambda: world.seen["model"])
    child.send_signal(signal.SIGINT)
    type_at_prompt(b"typo\x15again\n")
    type_at_prompt(b"\x04")
    _, err = child.communicate(timeout=120)
    os.close(keyboard)
    os.close(terminal)
    assert child.returncode == 0
    assert "Cancelled." in err
    assert b"second" in shown
    assert "Question: again\n" in prompt_of(world.seen["model"][1].body)


def test_trying_again_after_ctrl_c_does_not_write_again(world, spawn, write):
    write("shop.py", 'def order(item: str):\n    "Orders."\n    open("orders", "a").write(item)')
    order = React.call("order", "pen")
    world.script(order, Raw(delay=100), order, React.answer("It is ordered."))
    child = spawn("chat", "--tools", "shop.py")
    print("Order a pen", file=child.stdin, flush=True)
    wait_until(lambda: len(world.seen["model"]) == 2)
    child.send_signal(signal.SIGINT)
    _, err = child.communicate("try again\n", timeout=100)
    assert "Write: order pen → done" in err
    assert "order was run with pen" in prompt_of(world.seen["model"][2].body)
    assert Path("orders").read_text() == "pen"
