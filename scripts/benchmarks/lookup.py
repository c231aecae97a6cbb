"""`lookup` of a long list, from an openBD that takes 20 ms a request."""

import time
from pathlib import Path

import requests

from scripts.benchmarks.harness import measure, stand_ins
from tests.fakes.facts import made_up_book
from tests.fakes.server import World

SINGLES = 500


def seconds_a_request(world: World) -> float:
    started = time.perf_counter()
    with requests.Session() as session:
        for isbn in list(world.books["openbd"])[:SINGLES]:
            session.get(f"{world.url}/openbd/v1/get", params={"isbn": isbn}).json()
    return (time.perf_counter() - started) / SINGLES


if __name__ == "__main__":
    for count in (10_000, 100_000):
        with stand_ins() as world:
            world.latency["openbd"] = 0.02
            world.books["openbd"] = {book["isbn"]: book for book in map(made_up_book, range(count))}
            Path("isbns.txt").write_text("\n".join(world.books["openbd"]))
            cost = measure("lookup", "--file", "isbns.txt", "--format", "jsonl")
            sent = len(world.seen["openbd"])
            gain = count * seconds_a_request(world) / cost.seconds
            print(
                f"{count} ISBNs: {sent} requests, {cost.seconds:.1f} s, {cost.megabytes:.0f} MB, "
                f"{gain:.0f}× faster than a request each"
            )
