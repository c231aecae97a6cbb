"""`batch` of two-call questions, against the time that the model's latency alone would take."""

from pathlib import Path

from scripts.benchmarks.harness import measure, stand_ins
from tests.fakes.facts import stock
from tests.fakes.turns import QUESTION, librarian

QUESTIONS, CONCURRENCY, LATENCY = 200, 16, 0.3

if __name__ == "__main__":
    with stand_ins() as world:
        stock(world)
        world.model, world.latency["model"] = librarian, LATENCY
        Path("questions.txt").write_text(
            "\n".join(f"{QUESTION} {number}" for number in range(QUESTIONS)), "utf-8"
        )
        cost = measure("batch", "questions.txt", "--out", "runs", "--concurrency", CONCURRENCY)
        calls = world.seen["model"]
        working = calls[-1].at + LATENCY - calls[0].at
        ideal = len(calls) * LATENCY / CONCURRENCY
        print(
            f"{len(calls)} calls: {working:.2f} s from the first call to the last reply, "
            f"{working / ideal:.2f}× the latency alone; the whole command {cost.seconds:.1f} s"
        )
