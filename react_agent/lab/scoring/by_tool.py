"""Scores by tool: which tools are missed, what they are taken for, and what each sentence adds."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

from react_agent.core.run import NO_TOOL
from react_agent.lab.scoring.findable import findability
from react_agent.lab.scoring.results import Results
from react_agent.prompting.prompt_set import tool_of
from react_agent.support.text import content_words

NOTABLE_FALL = 0.25
_SMALLEST_SHARE = 0.005


def tool_figures(
    results: Results, variant: Mapping[str, Any], saved: Results | None = None
) -> dict[str, Any]:
    """Return the keys of summary.json that describe one variant's tools, worst first."""
    scores, groups = results.scores(variant["name"]), results.rows_by_tool()
    tokens: Mapping[str, int] = variant.get("tokens", {})
    described = {tool: variant["descriptions"].get(tool, "") for tool in tokens}
    questions = {tool: [results.rows[row][0] for row in rows] for tool, rows in groups.items()}
    searched = findability(described, questions)

    old = saved.scores(variant["name"]) if saved and variant["name"] in saved.by_variant else {}

    def figures(tool: str) -> dict[str, Any]:
        rows = groups.get(tool, ())
        now, was = ([each[row] for row in rows if row in each] for each in (scores, old))
        return {
            "name": tool,
            "questions": len(rows),
            "score": fmean(now) if now else None,
            **({"saved": fmean(was) if was else None} if old else {}),
            "tokens": tokens.get(tool),
            **searched.get(tool, {"findable": None, "lacks": []}),
        }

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
        "word_overlap": _word_overlap_score(results, variant) if scores else None,
        "overlaps": _overlaps(results, groups),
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


def fallen_tools(results: Results, before: str, after: str) -> list[dict[str, Any]]:
    """Return the tools, and none, that score much less in one variant than in another."""
    old, new, fallen = results.scores(before), results.scores(after), []
    for tool, expecting in results.rows_by_tool().items():
        if rows := [row for row in expecting if row in old and row in new]:
            was, now = (fmean(scores[row] for row in rows) for scores in (old, new))
            fallen += [{"name": tool, "was": was, "now": now}] * (was - now > NOTABLE_FALL)
    return sorted(fallen, key=lambda tool: tool["now"] - tool["was"])


def _overlaps(results: Results, groups: Mapping[str, list[str]]) -> list[list[str]]:
    """Return the pairs of tools of which one has half its questions set aside for the other."""
    pairs = Counter((row["expected"], row["fits"]) for row in results.doubtful if row["fits"])
    overlapping = (
        sorted(pair) for pair, count in pairs.items() if count >= len(groups.get(pair[0], ()))
    )
    return list(map(list, dict.fromkeys(map(tuple, overlapping))))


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
