"""What a number of questions can show at all. A dry run asks this, and loads no SciPy."""

import math

from react_agent.support.text import counted

ALPHA = 0.05


def fewest_changes(comparisons: int = 1) -> int:
    """Return how many questions must change, all one way, to get below ALPHA."""
    return math.floor(math.log2(2 * comparisons / ALPHA)) + 1


def smallest_effect(questions: int, comparisons: int) -> str:
    needed = fewest_changes(comparisons)
    if questions < needed:
        asked = counted(questions, "question")
        return f"With {asked} no effect can be shown: the smallest takes {needed}."
    return (
        f"The smallest effect that {questions} questions can show is {needed * 100 / questions:.0f}"
        f" points: {needed} that change one way, and none the other."
    )
