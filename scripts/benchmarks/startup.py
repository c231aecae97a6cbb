"""Commands that need no model, against the import of AgentExecutor. Medians of seven."""

import sys
from statistics import median

from scripts.benchmarks.harness import measure, stand_ins
from tests.fakes.facts import made_up_book

ROUNDS = 7

if __name__ == "__main__":
    with stand_ins() as world:
        books = [made_up_book(number) for number in range(ROUNDS)]  # each is new to the catalogue
        world.books["openbd"] = {book["isbn"]: book for book in books}
        importing = "from langchain_classic.agents import AgentExecutor"
        whole = median(measure("-c", importing, program=sys.executable).seconds for _ in books)
        print(f"import AgentExecutor: {whole:.2f} s")
        for commands in (
            [["--help"]] * ROUNDS,
            [["dump-prompt", "千葉ルーの著者は？"]] * ROUNDS,
            [["dump-prompt", "千葉ルーの著者は？", "--prompt", "legacy@1"]] * ROUNDS,
            [["lookup", book["isbn"]] for book in books],
        ):
            seconds = median(measure(*command).seconds for command in commands)
            print(f"{' '.join(commands[0])}: {seconds:.2f} s, {seconds / whole:.0%} of that")
