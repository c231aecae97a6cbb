"""Records and answers from Python. The model comes from the settings, as for the command."""

from react_agent import Agent, lookup

for result in lookup(["978-4-86528-350-1", "978-4-86528-350-2"]):
    print(result.input, result.book.title if result.book else result.message)

agent = Agent()
for run in agent.ask_many(["千葉ルーの著者は誰ですか？", 'Who published "Klara and the Sun"?']):
    print(f"{run.question} → {run.answer} ({run.status}, grounded: {run.grounded})")
