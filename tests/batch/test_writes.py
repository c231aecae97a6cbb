"""Nothing that may have written is sent again, by a retry or by a resume."""

from pathlib import Path

import pytest

from react_agent import run_experiment
from tests.fakes.server import Raw
from tests.fakes.turns import React, wait_until

SHOP = """
import pathlib, time
def order(item: str):
    "Orders."
    with pathlib.Path("orders").open("a") as file:
        print(item, file=file)
    time.sleep(1000 * (item == "slow"))
    return "" if item == "ink" else "ordered"
"""
BATCH = ("batch", "q.txt", "--out", "runs.jsonl", "--tools", "shop.py")


@pytest.fixture(autouse=True)
def shop(write):
    write("shop.py", SHOP)
    write("q.txt", "Order a slow pen")


def orders():
    return Path("orders").read_text().split() if Path("orders").exists() else []


@pytest.mark.parametrize("item", ["pen", "ink"])
def test_after_an_outage_the_run_goes_on_from_its_write(cli, world, item):
    world.script(React.call("order", item), Raw(400))
    assert cli(*BATCH).status == 1
    world.script(React.call("order", item), React.answer("It is ordered."))
    assert cli(*BATCH).status == 0
    assert orders() == [item]


def test_a_write_that_a_kill_cut_short_is_reported_and_left(cli, world, spawn):
    world.script(React.call("order", "slow"))
    child = spawn(*BATCH)
    wait_until(orders)
    child.kill()
    child.wait()
    resumed = cli(*BATCH, "--timeout", "1")
    assert resumed.status == 1
    assert "may have written" in resumed.err
    assert orders() == ["slow"]


def test_a_write_that_outlasts_its_limit_is_not_sent_again(cli, world):
    world.script(React.call("order", "slow"))
    for seconds in (1, 2):
        assert cli(*BATCH, "--timeout", seconds).status == 1
    assert orders() == ["slow"]


def test_an_experiment_s_second_try_does_not_write_again(world):
    world.script(React.call("order", "pen"), Raw(400), React.answer("It is ordered."))
    questions = [{"question": "Order a pen", "expect": "ordered"}]
    summary = run_experiment(questions=questions, variants={"a": {"tools": "shop.py"}})
    assert summary["variants"][0]["accuracy"] == 1
    assert orders() == ["pen"]
