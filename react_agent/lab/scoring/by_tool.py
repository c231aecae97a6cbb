"""Scores by tool: which tools are missed, what they are taken for, and what each sentence adds."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

from react_agent.core.run import NO_TOOL
from react_agent.lab.scoring.results import Results
from react_agent.prompting.prompt_set import tool_of
from react_agent.support.text import content_words

_SMALLEST_SHARE = 0.005


def tool_figures(results: Results, variant: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keys of summary.json that describe one variant's tools, worst first."""
    scores, groups = results.scores(variant["name"]), results.rows_by_tool()
    tokens: Mapping[str, int] = variant.get("tokens", {})

    def figures(tool: str) -> dict[str, Any]:
        own = [scores[row] for row in groups.get(tool, ()) if row in scores]
        mean = fmean(own) if own else None
        count = len(groups.get(tool, ()))
        return {"name": tool, "questions": count, "score": mean, "tokens": tokens.get(tool)}

    tools = [figures(tool) for tool in {**tokens, **groups} if tool != NO_TOOL]
    confused = [
        pair
        for tool in groups
        for pair in _confusions(results, variant["name"], tool, groups[tool])
    ]
    return {
        "tools": sorted(tools, key=lambda tool: (tool["score"] is None, tool["score"])),
        "no_tool": figures(NO_TOOL),
        "confused": sorted(confused, key=lambda pair: -pair["share"]),
        "word_overlap": _word_overlap_score(results, variant),
    }


def sentence_values(results: Results) -> Iterator[dict[str, Any]]:
    """Yield how much the score falls when each ablated sentence is left out."""
    variants, groups = results.manifest["variants"], results.rows_by_tool()
    names = {variant.get("fingerprint"): variant["name"] for variant in reversed(variants)}
    for variant in variants:
        if not (ablation := variant.get("ablation")) or ablation["whole"] not in names:
            continue
        whole, without = results.scores(names[ablation["whole"]]), results.scores(variant["name"])
        own_rows = groups.get(tool_of(ablation["key"], groups), [])
        falls = [
            [whole[row] - without[row] for row in rows if row in whole and row in without]
            for rows in (own_rows, results.rows)
        ]
        own, overall = (fmean(fall) if fall else None for fall in falls)
        yield ablation | {"whole": names[ablation["whole"]], "own": own, "overall": overall}


def _confusions(
    results: Results, variant: str, tool: str, rows: list[str]
) -> Iterator[dict[str, Any]]:
    runs = (run for row in rows for run in results.by_variant[variant].get(row, ()))
    choices = [run.score.choice for run in runs if run.score and run.score.choice]
    totals: dict[str, float] = {}
    for choice in choices:
        for taken in choice.taken.keys() - choice.expected:
            totals[taken] = totals.get(taken, 0) + choice.taken[taken]
    for taken, total in sorted(totals.items()):
        if (share := total / len(choices)) >= _SMALLEST_SHARE:
            yield {"expected": tool, "taken": taken, "share": share}


def _word_overlap_score(results: Results, variant: Mapping[str, Any]) -> float | None:
    """Score a chooser that only counts the words which a question shares with each tool.

    A model's score means little where this one is as high, because the questions echo the tools.
    """
    vocabulary = {
        tool: set(content_words(re.sub(r"[_.]", " ", tool) + " " + variant["descriptions"][tool]))
        for tool in variant.get("tokens", {})
    }
    tools_with = Counter(word for words in vocabulary.values() for word in words)
    hits = []
    for question, label in results.rows.values():
        asked = set(content_words(question))
        overlaps = {NO_TOOL: 1e-9} | {
            tool: round(
                sum(math.log(1 + len(vocabulary) / tools_with[w]) for w in words & asked), 6
            )
            for tool, words in vocabulary.items()
        }
        highest = max(overlaps.values())
        if label.tools:
            hits.append(
                fmean(tool in label.tools for tool in overlaps if overlaps[tool] == highest)
            )
    return fmean(hits) if hits and vocabulary else None
