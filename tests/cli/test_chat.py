import os
import signal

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
