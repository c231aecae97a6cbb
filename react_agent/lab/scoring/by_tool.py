"""Scores by tool: which tools are missed, what they are taken for, and what each sentence adds."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from react_agent.core.run import NO_TOOL
from react_agent.lab.manifest import StoredVariant
from react_agent.lab.scoring.figures import SentenceValue
from react_agent.lab.scoring.gates import Gate
from react_agent.lab.scoring.results import Results, RunsByRow
from react_agent.lab.scoring.tool_figures import Confusion, ToolFigures, ToolReport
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
        self._texts: dict[str, str] = {}
        for tool, description in descriptions.items():
            self._texts[tool] = " ".join([*name_words(tool), description])
        self._tools = list(self._texts)
        self._index = Index(list(self._texts.values()))

    def ranked(self, question: str) -> list[str]:
        """Return the tools that a host would show for this question, the best first."""
        places = self._index.ranked(question)[:FIRST]
        return [self._tools[place] for place in places]

    def findability(self, tool: str, questions: Sequence[str]) -> tuple[float | None, list[str]]:
        """Return the tool's `findable`, and the questions' words that its description `lacks`."""
        if not (questions and tool in self._texts):
            return None, []
        described = set(content_words(self._texts[tool]))
        hits = [tool in self.ranked(question) for question in questions]
        weights = Counter[str]()
        for question, is_hit in zip(questions, hits, strict=True):
            words = _WORD.findall(question.lower())
            for word in dict.fromkeys(words):
                if word in _POLITE or described.issuperset(content_words(word)):
                    continue
                weights[word] += 1 if is_hit else 2  # The words of a miss come first.
        heaviest = weights.most_common(_SHOWN_WORDS)
        lacking = [word for word, weight in heaviest if weight > 1]
        return fmean(hits), lacking


def tool_report(results: Results, variant: StoredVariant, gate: Gate) -> ToolReport:
    """Break one variant's scores down by the tool that each question expects."""
    scores = results.scores(variant)
    rows_by_tool = results.rows_by_tool()
    saved = gate.saved_as(variant)
    saved_scores = saved.scores if saved else {}
    descriptions = {tool: variant.descriptions.get(tool, "") for tool in variant.tokens}
    search = ToolSearch(descriptions)

    def figures(tool: str) -> ToolFigures:
        rows = rows_by_tool.get(tool, [])
        questions = [results.rows[row].question for row in rows]
        findable, lacks = search.findability(tool, questions)
        return ToolFigures(
            name=tool,
            questions=len(rows),
            score=_mean(scores, rows),
            saved=_mean(saved_scores, rows),
            tokens=variant.tokens.get(tool),
            findable=findable,
            lacks=lacks,
        )

    names = dict.fromkeys([*variant.tokens, *rows_by_tool])
    tools = [figures(tool) for tool in names if tool != NO_TOOL]
    runs = results.runs[variant.key]
    confused: list[Confusion] = []
    for tool, rows in rows_by_tool.items():
        confused += _confusions(runs, tool, rows)
    word_overlap = None
    if scores and descriptions:
        word_overlap = _word_overlap(results, search)
    return ToolReport(
        tools=sorted(tools, key=lambda tool: (tool.score is None, tool.score)),
        no_tool=figures(NO_TOOL),
        confused=sorted(confused, key=lambda confusion: -confusion.share),
        word_overlap=word_overlap,
        overlaps=_overlaps(results, rows_by_tool),
    )


def sentence_values(results: Results, wholes: list[StoredVariant]) -> Iterator[SentenceValue]:
    """Yield how much each of these variants falls when a sentence of it is left out."""
    rows_by_tool = results.rows_by_tool()
    by_fingerprint = {whole.fingerprint: whole for whole in reversed(wholes)}
    for variant in results.manifest.variants:
        ablation = variant.ablation
        if not ablation or ablation.whole not in by_fingerprint:
            continue
        whole = by_fingerprint[ablation.whole]
        before = results.scores(whole)
        after = results.scores(variant)
        rows = [row for row in before if row in after]
        lost = {row: before[row] - after[row] for row in rows}
        tool = tool_of(ablation.key, rows_by_tool)
        yield SentenceValue(
            whole=whole.wording,
            key=ablation.key,
            sentence=ablation.sentence,
            own=_mean(lost, rows_by_tool.get(tool, [])),
            overall=_mean(lost, rows),
            is_complete=len(rows) == len(results.rows),
        )


def _mean(scores: Mapping[str, float], rows: list[str]) -> float | None:
    known = [scores[row] for row in rows if row in scores]
    return fmean(known) if known else None


def _overlaps(results: Results, rows_by_tool: Mapping[str, list[str]]) -> list[tuple[str, str]]:
    """Return the pairs of tools of which one has half its questions set aside for the other."""
    set_aside = Counter((row.expected, row.fits) for row in results.doubtful if row.fits)
    overlaps = []
    for (tool, other), count in set_aside.items():
        kept = len(rows_by_tool.get(tool, ()))
        pair = (min(tool, other), max(tool, other))
        if count >= kept and pair not in overlaps:
            overlaps.append(pair)
    return overlaps


def _confusions(runs: RunsByRow, tool: str, rows: list[str]) -> Iterator[Confusion]:
    """Yield each tool that was taken in place of this one, with its share of the runs."""
    choices = []
    for row in rows:
        for run in runs.get(row, ()):
            if run.score and run.score.choice:
                choices.append(run.score.choice)
    totals: dict[str, float] = {}
    for choice in choices:
        for taken, chance in choice.taken.items():
            if taken not in choice.expected:
                totals[taken] = totals.get(taken, 0) + chance
    for taken, total in sorted(totals.items()):
        share = total / len(choices)
        if share >= _SMALLEST_SHARE:
            yield Confusion(expected=tool, taken=taken, share=share)


def _word_overlap(results: Results, search: ToolSearch) -> float | None:
    """Score picking a tool by shared words. If that is as good as a model, the questions echo."""
    hits = []
    for row in results.rows.values():
        if row.tools:
            ranked = search.ranked(row.question)
            picked = ranked[0] if ranked else NO_TOOL
            hits.append(picked in row.tools)
    return fmean(hits) if hits else None
