"""Scores by tool: which tools are missed, what they are taken for, and what each sentence adds."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from react_agent.core.run import NO_TOOL
from react_agent.lab.manifest import StoredVariant
from react_agent.lab.scoring.figures import Confusion, SentenceValue, ToolFigures, ToolReport
from react_agent.lab.scoring.gates import Gate
from react_agent.lab.scoring.results import Results, RunsByRow
from react_agent.language.bm25 import Index
from react_agent.prompting.prompt_set import tool_of
from react_agent.support.text import KANJI, content_words, name_words

_SMALLEST_SHARE = 0.005

FIRST = 5  # A host shows its model about this many of the tools that it finds.
_SHOWN_WORDS = 5
_WORD = re.compile(rf"[a-z]{{3,}}|[{KANJI}]{{2,}}|[ァ-ヺー]{{2,}}")
_POLITE = frozenset("please could would need want help some any there into about like".split())


class ToolSearch:
    """The keyword search with which a host narrows its tools before a model sees them."""

    def __init__(self, descriptions: Mapping[str, str]) -> None:
        self._texts = {t: " ".join([*name_words(t), text]) for t, text in descriptions.items()}
        self._tools, self._index = list(self._texts), Index(list(self._texts.values()))

    def ranked(self, question: str) -> list[str]:
        return [self._tools[place] for place in self._index.ranked(question)[:FIRST]]

    def findability(self, tool: str, questions: Sequence[str]) -> tuple[float | None, list[str]]:
        """Return the tool's `findable`, and the questions' words that its description `lacks`."""
        if not (questions and tool in self._texts):
            return None, []
        has, lacking = set(content_words(self._texts[tool])), Counter[str]()
        hits = [tool in self.ranked(question) for question in questions]
        for question, is_hit in zip(questions, hits, strict=True):
            for word in dict.fromkeys(_WORD.findall(question.lower())):
                if word not in _POLITE and not set(content_words(word)) <= has:
                    lacking[word] += 1 if is_hit else 2  # The words of a miss come first.
        return fmean(hits), [word for word, n in lacking.most_common(_SHOWN_WORDS) if n > 1]


def tool_report(results: Results, variant: StoredVariant, gate: Gate) -> ToolReport:
    scores, groups, saved = results.scores(variant), results.rows_by_tool(), gate.saved_as(variant)
    described = {tool: variant.descriptions.get(tool, "") for tool in variant.tokens}
    search = ToolSearch(described)

    def figures(tool: str) -> ToolFigures:
        rows = groups.get(tool, [])
        now, was = (_mean(each, rows) for each in (scores, saved.scores if saved else {}))
        findable, lacks = search.findability(tool, [results.rows[row].question for row in rows])
        return ToolFigures(tool, len(rows), now, was, variant.tokens.get(tool), findable, lacks)

    tools = [figures(tool) for tool in {**variant.tokens, **groups} if tool != NO_TOOL]
    runs = results.runs[variant.key]
    confused = (pair for tool, rows in groups.items() for pair in _confusions(runs, tool, rows))
    return ToolReport(
        sorted(tools, key=lambda tool: (tool.score is None, tool.score)),
        figures(NO_TOOL),
        sorted(confused, key=lambda pair: -pair.share),
        _word_overlap(results, search) if scores and described else None,
        _overlaps(results, groups),
    )


def sentence_values(results: Results, wholes: list[StoredVariant]) -> Iterator[SentenceValue]:
    """Yield how much each of these variants falls when a sentence of it is left out."""
    groups, by_fingerprint = results.rows_by_tool(), {v.fingerprint: v for v in reversed(wholes)}
    for variant in results.manifest.variants:
        if (ablation := variant.ablation) and (whole := by_fingerprint.get(ablation.whole)):
            before, after = results.scores(whole), results.scores(variant)
            lost = {row: before[row] - after[row] for row in before if row in after}
            own_rows = groups.get(tool_of(ablation.key, groups), [])
            own, overall = _mean(lost, own_rows), _mean(lost, list(lost))
            is_complete = len(lost) == len(results.rows)
            yield SentenceValue(
                whole.wording, ablation.key, ablation.sentence, own, overall, is_complete
            )


def _mean(scores: Mapping[str, float], rows: list[str]) -> float | None:
    known = [scores[row] for row in rows if row in scores]
    return fmean(known) if known else None


def _overlaps(results: Results, groups: Mapping[str, list[str]]) -> list[tuple[str, str]]:
    """Return the pairs of tools of which one has half its questions set aside for the other."""
    pairs = Counter((row.expected, row.fits) for row in results.doubtful if row.fits)
    found = (pair for pair, count in pairs.items() if count >= len(groups.get(pair[0], ())))
    return list(dict.fromkeys((min(pair), max(pair)) for pair in found))


def _confusions(runs: RunsByRow, tool: str, rows: list[str]) -> Iterator[Confusion]:
    scores = (run.score for row in rows for run in runs.get(row, ()))
    choices = [score.choice for score in scores if score and score.choice]
    totals: dict[str, float] = {}
    for choice in choices:
        for taken in choice.taken.keys() - choice.expected:
            totals[taken] = totals.get(taken, 0) + choice.taken[taken]
    for taken, total in sorted(totals.items()):
        if (share := total / len(choices)) >= _SMALLEST_SHARE:
            yield Confusion(tool, taken, share)


def _word_overlap(results: Results, search: ToolSearch) -> float | None:
    """Score picking a tool by shared words. If that is as good as a model, the questions echo."""
    rows = (row for row in results.rows.values() if row.tools)
    hits = [[*search.ranked(row.question), NO_TOOL][0] in row.tools for row in rows]
    return fmean(hits) if hits else None
