"""Scoring by probability beside generated first calls, on half the questions of the study."""

from pathlib import Path
from statistics import fmean, median

from react_agent.agent.asking import Caller, ask
from react_agent.agent.loaded import LoadedAgent
from react_agent.agent.options import Options
from react_agent.batch.questions import read_questions

STUDY = Path(__file__).parents[2] / "experiments/study"


def first_calls(questions, **options):
    agent = LoadedAgent(Options("local", tools=[STUDY / "tools.yaml"], timeout=900, **options))
    return [ask(agent, question.text, (), Caller()) for question in questions]


if __name__ == "__main__":
    questions = read_questions(STUDY / "questions.jsonl")
    questions = [row for index, row in enumerate(questions) if index % 8 < 4]
    scored = first_calls(questions, measure="probability")
    generated = first_calls(questions, first_call=True)
    same = fmean(a.steps[0].tool == b.steps[0].tool for a, b in zip(scored, generated, strict=True))
    fast, slow = (median(run.usage.seconds for run in runs) for runs in (scored, generated))
    print(f"{len(questions)} questions: they agree on {same:.0%}.")
    print(f"Median {fast:.2f} s by probability, {slow:.1f} s generated: {slow / fast:.1f}×.")
